/* record-rules COMMAND [STAP-OPTION...]: records this process and its children through libstap-rules. */
#include <inttypes.h>
#include <poll.h>
#include <stap-rules.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

struct tally {
  uint64_t count;
  struct stap_event first; /* Without its strings. */
  char name[64], process[64];
};

static void on_event(const struct stap_event* event, void* data) {
  struct tally* tally = data;
  if (tally->count++ > 0) return;
  tally->first = *event;
  snprintf(tally->name, sizeof tally->name, "%s", event->name);
  snprintf(tally->process, sizeof tally->process, "%s", event->process);
}

static void add_rule(struct stap_recording* recording, const char* symbol, const char* name) {
  struct stap_kernel_probe_location* location = stap_kernel_probe_location_symbol_create(symbol, 0);
  struct stap_event_rule* rule = stap_event_rule_kernel_kprobe_create(location);
  if (name) stap_event_rule_kernel_kprobe_set_event_name(rule, name);
  if (stap_recording_add_rule(recording, rule) != STAP_RECORDING_STATUS_OK) printf("%s is refused\n", symbol);
  stap_event_rule_destroy(rule);
  stap_kernel_probe_location_destroy(location);
}

int main(int argc, char** argv) {
  struct tally tally = {0};
  struct stap_recording* recording = stap_recording_create(on_event, &tally);
  printf("start with no rule: %d\n", stap_recording_start(recording));
  add_rule(recording, "__x64_sys_getpgrp", "a=group");
  char target[32];
  snprintf(target, sizeof target, "-x%d", getpid());
  stap_recording_add_option(recording, target);
  for (int i = 2; i < argc; i++) stap_recording_add_option(recording, argv[i]);

  const enum stap_recording_status started = stap_recording_start(recording);
  printf("start: %d\n", started);
  if (started == STAP_RECORDING_STATUS_OK) {
    const uint64_t before = time(NULL);
    getpgrp();
    struct pollfd wait = {stap_recording_get_descriptor(recording), POLLIN, 0};
    while (tally.count == 0 && poll(&wait, 1, -1) > 0 && stap_recording_receive(recording, 0) == 0) continue;
    const struct stap_event* first = &tally.first;
    const uint64_t second = first->time / 1000000000;
    printf("%s by %s: own pid %d, own tid %d, in the kernel %d, timely %d\n", tally.name, tally.process,
           first->pid == getpid(), first->tid == getpid(), first->address >> 32 == UINT32_MAX,
           second + 1 >= before && second <= (uint64_t)time(NULL) + 1);

    /* Nothing is received while the command runs, so a small buffer overflows. */
    fflush(stdout);
    if (system(argv[1]) != 0) return 1;
    printf("stop: %d\n", stap_recording_stop(recording));
    const uint64_t lost = stap_recording_get_lost_count(recording);
    printf("some lost: %d; received or lost: %" PRIu64 "\n", lost > 0, tally.count + lost);
  }
  printf("receive: %d; start again: %d\n", stap_recording_receive(recording, -1), stap_recording_start(recording));
  fputs(stap_recording_get_messages(recording), stderr);
  stap_recording_destroy(recording);
  return 0;
}
