#include "driver/kprobe_rules.hpp"

#include <fmt/core.h>
#include <stap-rules.h>

#include <memory>

#include "base/diagnostics.hpp"
#include "base/text.hpp"

namespace spile::driver {
namespace {

using Place = std::unique_ptr<stap_kernel_probe_location, decltype(&stap_kernel_probe_location_destroy)>;
using Rule = std::unique_ptr<stap_event_rule, decltype(&stap_event_rule_destroy)>;

bool starts_with_digit(std::string_view text) {
  return !text.empty() && text[0] >= '0' && text[0] <= '9';
}

Place parse_place(const std::string& argument, const std::string& text) {
  const auto mistake = [&](const std::string& what, const std::string& hint) {
    return Error("bad-location", fmt::format("--kprobe {}: {}", shell_quote(argument), what), hint);
  };
  const auto number = [&](const std::string& digits, const char* role) {
    const std::optional<int64_t> value = starts_with_digit(digits) ? parse_integer(digits) : std::nullopt;
    if (value) return static_cast<uint64_t>(*value);
    throw mistake(fmt::format("the {} {} is not a 64-bit number", role, c_quote(digits)),
                  "write it in decimal, or in hexadecimal after 0x");
  };
  if (starts_with_digit(text)) {
    return {stap_kernel_probe_location_address_create(number(text, "address")), stap_kernel_probe_location_destroy};
  }
  const size_t plus = text.find('+');
  const std::string symbol = text.substr(0, plus);
  if (symbol.empty()) throw mistake("it names no symbol or address", "write [NAME=]SYMBOL[+OFFSET] or [NAME=]ADDRESS");
  if (has_wildcard(symbol)) {
    throw mistake("a rule has one location, so it takes no wildcard",
                  "repeat --kprobe, or write a script: probe kprobe.function(\"PATTERN\") { emit(ppfunc()) }");
  }
  const uint64_t offset = plus == std::string::npos ? 0 : number(text.substr(plus + 1), "offset");
  Place place(stap_kernel_probe_location_symbol_create(symbol.c_str(), offset), stap_kernel_probe_location_destroy);
  if (!place) throw mistake("the symbol is longer than 255 bytes", "give its address, from /proc/kallsyms");
  return place;
}

Rule parse_rule(const std::string& argument) {
  // A name may hold '=', and a symbol cannot.
  const size_t equals = argument.rfind('=');
  const Place place = parse_place(argument, equals == std::string::npos ? argument : argument.substr(equals + 1));
  Rule rule(stap_event_rule_kernel_kprobe_create(place.get()), stap_event_rule_destroy);
  if (!rule) throw std::bad_alloc();
  if (equals == std::string::npos) return rule;
  switch (stap_event_rule_kernel_kprobe_set_event_name(rule.get(), argument.substr(0, equals).c_str())) {
    case STAP_EVENT_RULE_STATUS_OK: return rule;
    case STAP_EVENT_RULE_STATUS_INVALID:
      throw Error("empty-name", fmt::format("--kprobe {}: the event's name is empty", shell_quote(argument)),
                  "put a name before the '=', or leave that out to name the event after its location");
    default: throw std::bad_alloc();
  }
}

/// As kprobe.function takes it. With an offset, even of 0, a symbol must be the only one of its name.
std::string spell(const stap_kernel_probe_location* place) {
  uint64_t number = 0;
  if (const char* symbol = stap_kernel_probe_location_symbol_get_name(place)) {
    stap_kernel_probe_location_symbol_get_offset(place, &number);
    return fmt::format("{}+{:#x}", symbol, number);
  }
  stap_kernel_probe_location_address_get_address(place, &number);
  return fmt::format("{:#x}", number);
}

}  // namespace

std::string script_for_kprobe(const std::string& argument, size_t longest_name) {
  const Rule rule = parse_rule(argument);
  const stap_kernel_probe_location* place = nullptr;
  const char* name = "";
  stap_event_rule_kernel_kprobe_get_location(rule.get(), &place);
  stap_event_rule_kernel_kprobe_get_event_name(rule.get(), &name);
  if (std::string_view(name).size() > longest_name) {
    throw Error(
        "long-name",
        fmt::format("--kprobe {}: the event's name is longer than {} bytes", shell_quote(argument), longest_name),
        "shorten it, or raise -DMAXSTRINGLEN");
  }
  return fmt::format("probe kprobe.function({}) {{ __record_rule({}) }}", c_quote(spell(place)), c_quote(name));
}

}  // namespace spile::driver
