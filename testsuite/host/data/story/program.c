// Writes 4321 bytes five times, passing a marker each time, and then works until it is stopped.
#include <fcntl.h>
#include <sys/sdt.h>
#include <unistd.h>

int main(void) {
  static char bytes[4321];
  const int sink = open("/dev/null", O_WRONLY);
  for (long round = 1; round <= 5; round++) {
    STAP_PROBE2(program, step, round, -7);
    if (write(sink, bytes, sizeof bytes) != sizeof bytes) return 1;
  }
  for (;;) {
  }
}
