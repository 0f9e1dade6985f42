// Pass 3: the IR as C.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "abi/control.h"
#include "ir/line_table.hpp"
#include "plan/plan.hpp"

namespace spile::emit {

constexpr int64_t most_string_bytes = 1 << 20;

/// See struct stp_limits.
struct Limits {
  int64_t actions = 1000;
  int64_t life_actions = 10'000;
  int64_t actions_per_element = 1000;
  std::optional<int64_t> nesting;  ///< See Plan.
  int64_t string_bytes = 512;      ///< MAXSTRINGLEN, which counts the NUL.
  int64_t usual_string_bytes = 512;
  bool strings_are_limited = false;  ///< By the user. Otherwise see fit_strings().
  int64_t histogram_margin = 2;
  int64_t histogram_width = 50;
  int64_t map_entries = 2048;
  bool arrays_grow = true;  ///< Past `map_entries`, if they have neither a size nor a %.
  int64_t memory_kilobytes = 0;
  int64_t errors = 0;
  int64_t skipped = 100;
  int64_t backtrace = 20;
  int64_t stack_room = 1024;
  int64_t active_returns = 0;
  std::optional<int64_t> procfs_bytes;  ///< By default, `string_bytes`.
  int64_t buffer_megabytes = 0;
  int64_t overload_threshold = 500'000'000;
  int64_t overload_interval = 1'000'000'000;
};

struct Macro {
  std::string name;
  std::string value;
};

struct Options {
  Limits limits;
  std::vector<Macro> macros;             ///< -D, for embedded C.
  std::vector<std::string> module_info;  ///< --modinfo
  int privilege = STP_PRIVILEGE_STAPDEV;
  bool bulk_mode = false;
  bool suppress_handler_errors = false;
  bool time_handlers = false;
  bool skip_build_id_check = false;
  bool uses_only_kprobes = false;
};

struct Output {
  std::string script;    ///< Includes only abi/services.h.
  std::string embedded;  ///< The script's embedded C, with real headers; empty if it has none.
};

/// "stapusr" for STP_PRIVILEGE_STAPUSR.
const char* privilege_name(int privilege);

/// Throws if the program exceeds what the runtime can hold.
Output emit(const plan::Plan& plan, const Options& options, const std::vector<ir::LineTable>& line_tables = {});

}  // namespace spile::emit
