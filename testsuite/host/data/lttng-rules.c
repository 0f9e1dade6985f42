/* Written to LTTng's names. It prints what every call gives, for comparison between two libraries. */
#include <inttypes.h>
#include <lttng/lttng.h>
#include <stdio.h>
#include <string.h>

#define SHOW(expression) printf("%s = %d\n", #expression, (int)(expression))

static void show_location(const struct lttng_kernel_probe_location* location) {
  const enum lttng_kernel_probe_location_type type = lttng_kernel_probe_location_get_type(location);
  const char* symbol = lttng_kernel_probe_location_symbol_get_name(location);
  uint64_t offset = 0;
  uint64_t address = 0;
  const enum lttng_kernel_probe_location_status has_offset =
      lttng_kernel_probe_location_symbol_get_offset(location, &offset);
  const enum lttng_kernel_probe_location_status has_address =
      lttng_kernel_probe_location_address_get_address(location, &address);
  printf("type %d, symbol %s, offset %d %#" PRIx64 ", address %d %#" PRIx64 "\n", type, symbol ? symbol : "none",
         has_offset, offset, has_address, address);
}

static void show_name(const char* label, const struct lttng_event_rule* rule) {
  const char* name = "none";
  const enum lttng_event_rule_status status = lttng_event_rule_kernel_kprobe_get_event_name(rule, &name);
  printf("%s: %d %s\n", label, status, name);
}

/* The rule outlives the location and the name that it was given. */
static void show_rule(struct lttng_kernel_probe_location* location) {
  struct lttng_event_rule* rule = lttng_event_rule_kernel_kprobe_create(location);
  const struct lttng_kernel_probe_location* copy = NULL;
  char name[] = "chosen";
  if (lttng_event_rule_kernel_kprobe_get_location(rule, &copy) != LTTNG_EVENT_RULE_STATUS_OK || copy == location) {
    puts("the location was not copied");
  }
  lttng_kernel_probe_location_destroy(location);
  show_location(copy);
  show_name("default name", rule);
  lttng_event_rule_kernel_kprobe_set_event_name(rule, name);
  name[0] = 'X';
  show_name("name", rule);
  lttng_event_rule_destroy(rule);
}

static void show_bad_arguments(void) {
  struct lttng_kernel_probe_location* symbol = lttng_kernel_probe_location_symbol_create("schedule", 0);
  struct lttng_kernel_probe_location* address = lttng_kernel_probe_location_address_create(1);
  struct lttng_event_rule* rule = lttng_event_rule_kernel_kprobe_create(symbol);
  const struct lttng_kernel_probe_location* location;
  const char* name;
  SHOW(lttng_event_rule_get_type(rule) == LTTNG_EVENT_RULE_TYPE_KERNEL_KPROBE);
  SHOW(lttng_event_rule_get_type(NULL));
  SHOW(lttng_event_rule_kernel_kprobe_create(NULL) == NULL);
  SHOW(lttng_event_rule_kernel_kprobe_get_location(NULL, &location));
  SHOW(lttng_event_rule_kernel_kprobe_get_location(rule, NULL));
  SHOW(lttng_event_rule_kernel_kprobe_get_event_name(NULL, &name));
  SHOW(lttng_event_rule_kernel_kprobe_get_event_name(rule, NULL));
  SHOW(lttng_event_rule_kernel_kprobe_set_event_name(rule, "kept"));
  SHOW(lttng_event_rule_kernel_kprobe_set_event_name(NULL, "name"));
  SHOW(lttng_event_rule_kernel_kprobe_set_event_name(rule, NULL));
  SHOW(lttng_event_rule_kernel_kprobe_set_event_name(rule, ""));
  show_name("name", rule);
  SHOW(lttng_kernel_probe_location_symbol_create(NULL, 0) == NULL);
#ifdef STAP_RULES_H /* LTTng aborts on these. */
  SHOW(lttng_kernel_probe_location_symbol_get_offset(symbol, NULL));
  SHOW(lttng_kernel_probe_location_address_get_address(address, NULL));
#endif
  show_location(NULL);
  lttng_event_rule_destroy(rule);
  lttng_event_rule_destroy(NULL);
  lttng_kernel_probe_location_destroy(symbol);
  lttng_kernel_probe_location_destroy(address);
  lttng_kernel_probe_location_destroy(NULL);
}

int main(void) {
  char long_name[257] = "";
  show_rule(lttng_kernel_probe_location_symbol_create("copy_from_user", 0));
  show_rule(lttng_kernel_probe_location_symbol_create("schedule", 0x4c0));
  show_rule(lttng_kernel_probe_location_address_create(0xffffffff814abc30));
  show_rule(lttng_kernel_probe_location_address_create(0));
  show_rule(lttng_kernel_probe_location_symbol_create("", 0));
  show_bad_arguments();

  for (size_t length = 255; length <= 256; length++) {
    memset(long_name, 'a', length);
    struct lttng_kernel_probe_location* location = lttng_kernel_probe_location_symbol_create(long_name, 0);
    printf("a symbol of %zu bytes is %s\n", length, location ? "taken" : "refused");
    lttng_kernel_probe_location_destroy(location);
  }
  printf("rule: %d %d, %d %d %d %d %d %d\n", LTTNG_EVENT_RULE_TYPE_UNKNOWN, LTTNG_EVENT_RULE_TYPE_KERNEL_KPROBE,
         LTTNG_EVENT_RULE_STATUS_OK, LTTNG_EVENT_RULE_STATUS_ERROR, LTTNG_EVENT_RULE_STATUS_UNKNOWN,
         LTTNG_EVENT_RULE_STATUS_INVALID, LTTNG_EVENT_RULE_STATUS_UNSET, LTTNG_EVENT_RULE_STATUS_UNSUPPORTED);
  printf("location: %d %d %d, %d %d\n", LTTNG_KERNEL_PROBE_LOCATION_TYPE_UNKNOWN,
         LTTNG_KERNEL_PROBE_LOCATION_TYPE_SYMBOL_OFFSET, LTTNG_KERNEL_PROBE_LOCATION_TYPE_ADDRESS,
         LTTNG_KERNEL_PROBE_LOCATION_STATUS_OK, LTTNG_KERNEL_PROBE_LOCATION_STATUS_INVALID);
  return 0;
}
