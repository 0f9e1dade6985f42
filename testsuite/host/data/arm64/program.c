// Writes 4321 bytes five times, passing a marker each time, and then works until the script has sampled it.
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
  const int flag = open("/proc/systemtap/arm64_story/is_sampled", O_RDONLY);
  char is_sampled = '0';
  while (is_sampled == '0') {
    if (pread(flag, &is_sampled, 1, 0) != 1) return 1;
  }
  return 0;
}
