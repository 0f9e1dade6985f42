#include "driver/limits.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "base/text.hpp"

namespace spile::driver {
namespace {

constexpr int64_t life_action_factor = 10;
constexpr int64_t huge = INT64_MAX / 16;

/// Those that apply_macros() reads, and then SystemTap's that have nothing to do here.
constexpr std::array known_macros{"MAXACTION",
                                  "MAXACTION_INTERRUPTIBLE",
                                  "MAXNESTING",
                                  "MAXSTRINGLEN",
                                  "MAXMAPENTRIES",
                                  "STP_MAXMEMORY",
                                  "MAXERRORS",
                                  "MAXSKIPPED",
                                  "MAXBACKTRACE",
                                  "MINSTACKSPACE",
                                  "KRETACTIVE",
                                  "STP_PROCFS_BUFSIZE",
                                  "STP_OVERLOAD_THRESHOLD",
                                  "STP_OVERLOAD_INTERVAL",
                                  "STP_NO_OVERLOAD",
                                  "STP_NO_BUILDID_CHECK",
                                  "STP_KPROBES_ONLY",
                                  "STP_BPF_ALL_IN_KERNEL",
                                  "STAP_CALLEE_MATCHALL",
                                  "HIST_ELISION",
                                  "HIST_WIDTH",
                                  "MAXTRYLOCK",
                                  "TRYLOCKDELAY",
                                  "MAPHASHBIAS",
                                  "MAXUPROBES",
                                  "INTERRUPTIBLE",
                                  "STP_OVERLOAD",
                                  "STP_BUFFER_SIZE",
                                  "STP_NO_VERREL_CHECK",
                                  "MAXSYMNAMELEN",
                                  "TASK_FINDER_VMA_ENTRY_ITEMS",
                                  "STP_MAXBACKTRACE"};

bool has_embedded_code(const ir::Program& program) {
  return !program.embedded_blocks.empty() ||
         std::any_of(program.routines.begin(), program.routines.end(),
                     [](const ir::Routine& routine) { return routine.kind == ir::Routine::Kind::embedded_function; });
}

/// A C integer constant, or a product of them such as (64*1024).
std::optional<int64_t> evaluate(const std::string& text) {
  const std::vector<std::string> factors = split(text, "()* \t");
  int64_t product = 1;
  for (const std::string& factor : factors) {
    const std::optional<int64_t> value = parse_integer(factor.substr(0, factor.find_last_not_of("uUlL") + 1));
    if (!value || __builtin_mul_overflow(product, *value, &product)) return std::nullopt;
  }
  const auto stars = static_cast<size_t>(std::count(text.begin(), text.end(), '*'));
  return factors.size() == stars + 1 ? std::optional(product) : std::nullopt;
}

}  // namespace

emit::Macro parse_macro(const std::string& text) {
  const size_t equals = text.find('=');
  emit::Macro macro{std::string(trim(text.substr(0, equals))),
                    equals == std::string::npos ? "1" : text.substr(equals + 1)};
  if (!is_identifier(macro.name) || macro.value.find_first_of("\r\n") != std::string::npos ||
      macro.value.ends_with('\\')) {
    throw Error("usage", fmt::format("-D {} does not define a macro", c_quote(text)),
                "write -DNAME or -DNAME=VALUE, on one line");
  }
  return macro;
}

void apply_macros(Options& options) {
  std::map<std::string, std::string> values;
  for (const emit::Macro& macro : options.emit.macros) values[macro.name] = macro.value;
  const auto set = [&](const char* name, auto& limit, int64_t least, int64_t most) {
    const auto given = values.find(name);
    if (given == values.end()) return;
    const std::optional<int64_t> value = evaluate(given->second);
    if (!value || *value < least || *value > most) {
      throw Error("usage", fmt::format("-D{}={} is not a usable limit", name, given->second),
                  most == huge ? fmt::format("give it a whole number of at least {}", least)
                               : fmt::format("give it a whole number from {} to {}", least, most));
    }
    limit = *value;
  };

  emit::Limits& limits = options.emit.limits;
  set("MAXACTION", limits.actions, 1, huge);
  limits.life_actions = limits.actions * life_action_factor;
  set("MAXACTION_INTERRUPTIBLE", limits.life_actions, 1, huge);
  limits.actions_per_element = values.contains("MAXACTION_INTERRUPTIBLE") ? 0 : limits.actions;
  set("MAXNESTING", limits.nesting, 1, 100'000);
  set("MAXSTRINGLEN", limits.string_bytes, 2, emit::most_string_bytes);
  limits.usual_string_bytes = limits.string_bytes;
  limits.strings_are_limited = values.contains("MAXSTRINGLEN");
  set("HIST_ELISION", limits.histogram_margin, INT32_MIN, 1000);
  set("HIST_WIDTH", limits.histogram_width, 1, 500);
  set("MAXMAPENTRIES", limits.map_entries, 1, INT32_MAX);
  limits.arrays_grow = !values.contains("MAXMAPENTRIES");
  set("STP_MAXMEMORY", limits.memory_kilobytes, 1, int64_t{1} << 32);
  set("MAXERRORS", limits.errors, 0, huge);
  set("MAXSKIPPED", limits.skipped, 0, huge);
  set("MAXBACKTRACE", limits.backtrace, 1, 4096);
  set("MINSTACKSPACE", limits.stack_room, 0, 1 << 20);
  set("KRETACTIVE", limits.active_returns, 1, 1'000'000);
  set("STP_PROCFS_BUFSIZE", limits.procfs_bytes, 1, 1 << 30);
  set("STP_OVERLOAD_THRESHOLD", limits.overload_threshold, 1, huge);
  set("STP_OVERLOAD_INTERVAL", limits.overload_interval, 1, huge);
  if (values.contains("STP_NO_OVERLOAD")) limits.overload_threshold = 0;
  options.emit.skip_build_id_check = values.contains("STP_NO_BUILDID_CHECK");
  options.emit.uses_only_kprobes = values.contains("STP_KPROBES_ONLY");
  options.match_any_caller = values.contains("STAP_CALLEE_MATCHALL");
}

void warn_of_unused_macros(const Options& options, const ir::Program& program, Diagnostics& diagnostics) {
  for (const emit::Macro& macro : options.emit.macros) {
    if (std::find(known_macros.begin(), known_macros.end(), macro.name) != known_macros.end()) continue;
    NearNames near(macro.name);
    for (const char* name : known_macros) near.consider(name);
    // Embedded C, or a header that it includes, may use any name.
    if (has_embedded_code(program) && near.hint().empty()) continue;
    diagnostics.warning({.tag = "unused-macro",
                         .message = fmt::format("-D{} sets no limit", macro.name),
                         .hint = near.hint("only embedded C can use other macros; -G sets a global")});
  }
}

}  // namespace spile::driver
