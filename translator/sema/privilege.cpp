#include "sema/privilege.hpp"

#include <fmt/core.h>

#include <map>
#include <set>

#include "base/text.hpp"
#include "ir/format.hpp"

namespace spile::sema {
namespace {

using ir::Node;
using ir::Op;

/// Whose process is current while a handler runs, from the least that a stapusr script may know of it to the most.
enum class Setting { anyones, stapruns, owners };

// A native that is in none of these lists needs stapsys, so a new one starts out refused.

constexpr const char* natives_for_anywhere =
    "exit abort error warn system switch_file stp_emit_event target stp_pid module_name pp pn ppfunc probe_type "
    "is_return is_myproc "
    "remote_id remote_uri __warn_unread __missing_value __discard stp_site_label stp_site_group "
    "gettimeofday_ns __ctime tz_gmtoff tz_name HZ jiffies get_cycles ktime_get_ns local_clock_ns cpu_clock_ns "
    "cpu mem_page_size __load_average errno_str signal_str syscall_name syscall_num randint "
    "strlen substr stringat strpos str_replace strtol text_strn __tokenize ngroups matched "
    "__fp_to_long long_to_fp fp32_to_fp64 string_to_fp fp_to_string fp_add fp_mul fp_div fp_rem fp_sqrt";

constexpr const char* natives_that_identify = "pid tid ppid pgrp sid uid euid gid egid execname";

constexpr const char* natives_that_inspect =
    "cmdline_args env_var user_mode probing_32bit_app registers_valid returnval __register __argument "
    "stp_read_register stp_read_argument uaddr usymname usymdata umodname __user_source __probed_user_address "
    "__user_stack_address __print_user_stack __print_user_stack_lines ucallers print_ubacktrace_brief "
    "__print_own_stack __print_own_stack_lines sprint_ubacktrace print_usyms sprint_usyms";

/// Their first operand chooses the kernel's memory or the current process's.
constexpr const char* natives_that_read_memory =
    "stp_load stp_load_text __read_signed __read_unsigned __read_string __read_wide_string __read_buffer_quoted "
    "__show_layout";
constexpr int64_t user_space = 1;

/// Nothing if no setting allows it.
std::optional<Setting> setting_needed_by(const Node& call) {
  static const auto settings = [] {
    std::map<std::string, Setting> table;
    for (const std::string& name : split(natives_for_anywhere, " ")) table[name] = Setting::anyones;
    for (const std::string& name : split(natives_that_identify, " ")) table[name] = Setting::stapruns;
    for (const std::string& name : split(natives_that_inspect, " ")) table[name] = Setting::owners;
    return table;
  }();
  static const std::vector<std::string> readers = split(natives_that_read_memory, " ");

  const std::string name = replace_all(call.get<ir::Native>().symbol, "stp_fn_", "");
  if (const auto known = settings.find(name); known != settings.end()) return known->second;
  if (std::find(readers.begin(), readers.end(), name) == readers.end()) return std::nullopt;
  const Node& space = call.operands.at(0);
  return space.op == Op::number && space.number == user_space ? std::optional(Setting::owners) : std::nullopt;
}

std::optional<Setting> setting_needed(const Node& node) {
  if (node.op == Op::native) return setting_needed_by(node);
  if (node.op == Op::format && node.get<ir::Format>().reads_memory()) return std::nullopt;
  if (node.op != Op::anchor) return Setting::anyones;
  return node.get<ir::Anchor>().kind == ir::Anchor::Kind::program ? std::optional(Setting::owners) : std::nullopt;
}

/// Nothing if stapusr may not have such a probe.
std::optional<Setting> setting_of(const ir::Site& site) {
  if (site.family.empty() || site.family == "uprobe" || site.family == "process") return Setting::owners;
  if (site.family == "life") return Setting::stapruns;
  if (site.family == "timer") return Setting::anyones;
  return std::nullopt;
}

class StapusrChecker {
 public:
  StapusrChecker(const ir::Program& program, Diagnostics& diagnostics) : program_(program), diagnostics_(diagnostics) {}

  void check() {
    for (const ir::Probe& probe : program_.probes) {
      if (const std::optional<Setting> setting = setting_of(probe.site)) {
        check_routine(probe.handler, *setting, {"this probe", probe.where});
      } else {
        refuse({fmt::format("the probe point '{}'", probe.name), probe.where}, "watches the whole system",
               "stapusr has begin, end, error, timers, and process probes of functions, marks and life cycle");
      }
    }
    if (const std::optional<size_t> updater = program_.condition_updater) {
      check_routine(*updater, Setting::anyones, {"a probe's condition", program_.routines[*updater].where});
    }
  }

 private:
  /// The last thing in the user's own code on the way to an operation.
  struct Culprit {
    std::string name;
    Location where;
  };

  void check_routine(size_t index, Setting setting, const Culprit& caller) {
    if (!checked_.emplace(index, setting).second) return;
    const ir::Routine& routine = program_.routines[index];
    for (const size_t overload : routine.overloads) check_routine(overload, setting, caller);
    ir::walk_routine(routine, [&](const Node& node) {
      if (node.op == Op::call) check_routine(node.index(), setting, culprit_of(node, caller));
      const std::optional<Setting> needed = setting_needed(node);
      if (!needed) {
        refuse(culprit_of(node, caller), "looks into the kernel", "use --privilege=stapsys");
      } else if (*needed > setting) {
        refuse(culprit_of(node, caller), "would look here at a process that may be another user's",
               "use it in a process probe, and keep the result in a global");
      }
    });
  }

  Culprit culprit_of(const Node& node, const Culprit& caller) const {
    if (!node.where.in_user_code()) return caller;
    std::string name;
    if (node.op == Op::call) name = program_.routines[node.index()].name;
    if (node.op == Op::native) name = node.get<ir::Native>().script_name;
    return {name.empty() ? "this expression" : fmt::format("'{}'", name), node.where};
  }

  void refuse(const Culprit& culprit, const char* offence, const char* hint) {
    diagnostics_.error({"privilege", fmt::format("{} {}, which --privilege=stapusr forbids", culprit.name, offence),
                        culprit.where, hint});
  }

  const ir::Program& program_;
  Diagnostics& diagnostics_;
  std::set<std::pair<size_t, Setting>> checked_;
};

/// The user's own needs -g, but a tapset from -I may hold some too.
void refuse_embedded_code(const ir::Program& program, Diagnostics& diagnostics) {
  const auto refuse = [&](const Location& where) {
    diagnostics.error({"privilege", "embedded C can do anything, so only --privilege=stapdev allows it", where,
                       "write it in the script language, or leave out --privilege"});
  };
  for (const ir::EmbeddedCode& block : program.embedded_blocks) refuse(block.where);
  for (const ir::Routine& routine : program.routines) {
    if (routine.is_used && routine.kind == ir::Routine::Kind::embedded_function) refuse(routine.where);
  }
}

}  // namespace

void check_privilege(const ir::Program& program, int privilege, Diagnostics& diagnostics) {
  if (privilege != STP_PRIVILEGE_STAPDEV) refuse_embedded_code(program, diagnostics);
  if (privilege == STP_PRIVILEGE_STAPUSR) StapusrChecker(program, diagnostics).check();
}

}  // namespace spile::sema
