/* Locations and rules. stap links this file too, for --kprobe. */
#include <inttypes.h>
#include <stap-rules.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SYMBOL_BYTES 256

struct stap_kernel_probe_location {
  enum stap_kernel_probe_location_type type;
  uint64_t number; /* The offset, or the address. */
  char symbol[SYMBOL_BYTES];
};

struct stap_event_rule {
  struct stap_kernel_probe_location location;
  char* name;
};

static struct stap_kernel_probe_location* create_location(enum stap_kernel_probe_location_type type, uint64_t number) {
  struct stap_kernel_probe_location* location = calloc(1, sizeof *location);
  if (!location) return NULL;
  location->type = type;
  location->number = number;
  return location;
}

struct stap_kernel_probe_location* stap_kernel_probe_location_symbol_create(const char* symbol_name, uint64_t offset) {
  if (!symbol_name || strlen(symbol_name) >= SYMBOL_BYTES) return NULL;
  struct stap_kernel_probe_location* location = create_location(STAP_KERNEL_PROBE_LOCATION_TYPE_SYMBOL_OFFSET, offset);
  if (location) strcpy(location->symbol, symbol_name);
  return location;
}

struct stap_kernel_probe_location* stap_kernel_probe_location_address_create(uint64_t address) {
  return create_location(STAP_KERNEL_PROBE_LOCATION_TYPE_ADDRESS, address);
}

enum stap_kernel_probe_location_type stap_kernel_probe_location_get_type(
    const struct stap_kernel_probe_location* location) {
  return location ? location->type : STAP_KERNEL_PROBE_LOCATION_TYPE_UNKNOWN;
}

static bool is_symbol(const struct stap_kernel_probe_location* location) {
  return location && location->type == STAP_KERNEL_PROBE_LOCATION_TYPE_SYMBOL_OFFSET;
}

const char* stap_kernel_probe_location_symbol_get_name(const struct stap_kernel_probe_location* location) {
  return is_symbol(location) ? location->symbol : NULL;
}

enum stap_kernel_probe_location_status stap_kernel_probe_location_symbol_get_offset(
    const struct stap_kernel_probe_location* location, uint64_t* offset) {
  if (!is_symbol(location) || !offset) return STAP_KERNEL_PROBE_LOCATION_STATUS_INVALID;
  *offset = location->number;
  return STAP_KERNEL_PROBE_LOCATION_STATUS_OK;
}

enum stap_kernel_probe_location_status stap_kernel_probe_location_address_get_address(
    const struct stap_kernel_probe_location* location, uint64_t* address) {
  if (!location || is_symbol(location) || !address) return STAP_KERNEL_PROBE_LOCATION_STATUS_INVALID;
  *address = location->number;
  return STAP_KERNEL_PROBE_LOCATION_STATUS_OK;
}

void stap_kernel_probe_location_destroy(struct stap_kernel_probe_location* location) {
  free(location);
}

static char* default_name(const struct stap_kernel_probe_location* location) {
  if (is_symbol(location) && location->number == 0) return strdup(location->symbol);
  char name[SYMBOL_BYTES + sizeof "+0xffffffffffffffff"];
  snprintf(name, sizeof name, "%s%s0x%" PRIx64, location->symbol, is_symbol(location) ? "+" : "", location->number);
  return strdup(name);
}

struct stap_event_rule* stap_event_rule_kernel_kprobe_create(const struct stap_kernel_probe_location* location) {
  struct stap_event_rule* rule = location ? malloc(sizeof *rule) : NULL;
  if (!rule) return NULL;
  rule->location = *location;
  rule->name = default_name(location);
  if (rule->name) return rule;
  free(rule);
  return NULL;
}

enum stap_event_rule_status stap_event_rule_kernel_kprobe_get_location(
    const struct stap_event_rule* rule, const struct stap_kernel_probe_location** location) {
  if (!rule || !location) return STAP_EVENT_RULE_STATUS_INVALID;
  *location = &rule->location;
  return STAP_EVENT_RULE_STATUS_OK;
}

enum stap_event_rule_status stap_event_rule_kernel_kprobe_get_event_name(const struct stap_event_rule* rule,
                                                                         const char** name) {
  if (!rule || !name) return STAP_EVENT_RULE_STATUS_INVALID;
  if (!*rule->name) return STAP_EVENT_RULE_STATUS_UNSET;
  *name = rule->name;
  return STAP_EVENT_RULE_STATUS_OK;
}

enum stap_event_rule_status stap_event_rule_kernel_kprobe_set_event_name(struct stap_event_rule* rule,
                                                                         const char* name) {
  if (!rule || !name || !*name) return STAP_EVENT_RULE_STATUS_INVALID;
  char* copy = strdup(name); /* First, as it may be the rule's own. */
  if (!copy) return STAP_EVENT_RULE_STATUS_ERROR;
  free(rule->name);
  rule->name = copy;
  return STAP_EVENT_RULE_STATUS_OK;
}

enum stap_event_rule_type stap_event_rule_get_type(const struct stap_event_rule* rule) {
  return rule ? STAP_EVENT_RULE_TYPE_KERNEL_KPROBE : STAP_EVENT_RULE_TYPE_UNKNOWN;
}

void stap_event_rule_destroy(struct stap_event_rule* rule) {
  if (rule) free(rule->name);
  free(rule);
}
