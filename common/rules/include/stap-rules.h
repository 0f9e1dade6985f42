/* SPDX-License-Identifier: GPL-2.0 */
/* libstap-rules: kprobe event rules, and recordings of the events that they match. See events.md. */
#ifndef STAP_RULES_H
#define STAP_RULES_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Locations. One never changes once it is made. */

struct stap_kernel_probe_location;

enum stap_kernel_probe_location_type {
  STAP_KERNEL_PROBE_LOCATION_TYPE_UNKNOWN = -1,
  STAP_KERNEL_PROBE_LOCATION_TYPE_SYMBOL_OFFSET = 0,
  STAP_KERNEL_PROBE_LOCATION_TYPE_ADDRESS = 1
};

enum stap_kernel_probe_location_status {
  STAP_KERNEL_PROBE_LOCATION_STATUS_OK = 0,
  STAP_KERNEL_PROBE_LOCATION_STATUS_INVALID = -1
};

/* Copies the name. NULL if that is NULL or longer than 255 bytes, or if there is no memory. */
struct stap_kernel_probe_location* stap_kernel_probe_location_symbol_create(const char* symbol_name, uint64_t offset);
/* The address is that of the running kernel, as /proc/kallsyms shows it. */
struct stap_kernel_probe_location* stap_kernel_probe_location_address_create(uint64_t address);
/* UNKNOWN for NULL. */
enum stap_kernel_probe_location_type stap_kernel_probe_location_get_type(
    const struct stap_kernel_probe_location* location);
/* The location owns the result. NULL unless it is a symbol's. */
const char* stap_kernel_probe_location_symbol_get_name(const struct stap_kernel_probe_location* location);
/* These two give INVALID for a NULL argument or a location of the other type. */
enum stap_kernel_probe_location_status stap_kernel_probe_location_symbol_get_offset(
    const struct stap_kernel_probe_location* location, uint64_t* offset);
enum stap_kernel_probe_location_status stap_kernel_probe_location_address_get_address(
    const struct stap_kernel_probe_location* location, uint64_t* address);
/* Like the other destroy calls, it accepts NULL. */
void stap_kernel_probe_location_destroy(struct stap_kernel_probe_location* location);

/* Rules. A NULL argument gives INVALID. What a getter returns belongs to the rule, until the next call with it. */

struct stap_event_rule;

enum stap_event_rule_type { STAP_EVENT_RULE_TYPE_UNKNOWN = -1, STAP_EVENT_RULE_TYPE_KERNEL_KPROBE = 1 };

enum stap_event_rule_status {
  STAP_EVENT_RULE_STATUS_OK = 0,
  STAP_EVENT_RULE_STATUS_ERROR = -1,
  STAP_EVENT_RULE_STATUS_UNKNOWN = -2,
  STAP_EVENT_RULE_STATUS_INVALID = -3,
  STAP_EVENT_RULE_STATUS_UNSET = -4,
  STAP_EVENT_RULE_STATUS_UNSUPPORTED = -5
};

/* Copies the location, and names the event after it: "vfs_read", "vfs_read+0x1c" or "0xffffffff81000040". */
struct stap_event_rule* stap_event_rule_kernel_kprobe_create(const struct stap_kernel_probe_location* location);
enum stap_event_rule_status stap_event_rule_kernel_kprobe_get_location(
    const struct stap_event_rule* rule, const struct stap_kernel_probe_location** location);
/* UNSET if there is no name, as for an empty symbol. */
enum stap_event_rule_status stap_event_rule_kernel_kprobe_get_event_name(const struct stap_event_rule* rule,
                                                                         const char** name);
/* Copies the name. An empty one is INVALID. */
enum stap_event_rule_status stap_event_rule_kernel_kprobe_set_event_name(struct stap_event_rule* rule,
                                                                         const char* name);
/* UNKNOWN for NULL. */
enum stap_event_rule_type stap_event_rule_get_type(const struct stap_event_rule* rule);
void stap_event_rule_destroy(struct stap_event_rule* rule);

/*
 * Recordings. One runs the stap that was installed with this library, so it needs what stap needs. It starts no thread
 * and handles no signal. Use it from one thread at a time.
 */

struct stap_recording;

enum stap_recording_status {
  STAP_RECORDING_STATUS_OK = 0,
  STAP_RECORDING_STATUS_ENDED = 1,   /* No more events will come. */
  STAP_RECORDING_STATUS_ERROR = -1,  /* stap_recording_get_messages() says why. */
  STAP_RECORDING_STATUS_INVALID = -3 /* A bad argument, or a call out of order. */
};

/* It and its strings, which are UTF-8, last until the callback returns. Later releases may add members at the end. */
struct stap_event {
  const char* name;
  const char* process;
  uint64_t time; /* Nanoseconds since 1970. */
  uint64_t address;
  uint32_t cpu;
  int32_t pid;
  int32_t tid;
};

/* It may call only the getters of its recording. */
typedef void (*stap_event_callback)(const struct stap_event* event, void* data);

struct stap_recording* stap_recording_create(stap_event_callback callback, void* data);
/* Before the start. The rule may be destroyed afterwards. */
enum stap_recording_status stap_recording_add_rule(struct stap_recording* recording,
                                                   const struct stap_event_rule* rule);
/* Before the start: one word for stap's command line, such as "-x1234", "-s64" or "--vm". Not -o or --format. */
enum stap_recording_status stap_recording_add_option(struct stap_recording* recording, const char* word);
/* Returns once the probes are armed, or have failed to be. A recording starts only once. */
enum stap_recording_status stap_recording_start(struct stap_recording* recording);
/*
 * Waits for up to `milliseconds`, or for ever if that is negative, and calls back for a batch of the events that have
 * come. A signal cuts the wait short. Events wait in the kernel between calls, and are lost if its buffer fills.
 */
enum stap_recording_status stap_recording_receive(struct stap_recording* recording, int milliseconds);
/* For poll(): it is readable when stap_recording_receive() has work. -1 unless the recording is running. */
int stap_recording_get_descriptor(const struct stap_recording* recording);
/* Removes the probes and calls back for every event that is left. */
enum stap_recording_status stap_recording_stop(struct stap_recording* recording);
/* How many events found their CPU's buffer full. It is complete once the recording has stopped or ended. */
uint64_t stap_recording_get_lost_count(const struct stap_recording* recording);
/* The warnings and errors, as lines of text that last until the next call with this recording. Never NULL. */
const char* stap_recording_get_messages(const struct stap_recording* recording);
/* Stops it if need be, with no more callbacks. */
void stap_recording_destroy(struct stap_recording* recording);

#ifdef __cplusplus
}
#endif

#endif
