#include "emit/description.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "abi/script.h"
#include "ir/trace_record.hpp"

namespace spile::emit {
namespace {

using ir::Type;

/// The kernel's bound on what a return probe keeps for each call.
constexpr size_t max_entry_bytes = 4096;

bool needs(const Unit& unit, ir::Need need) {
  return (unit.plan().needs() & need) != 0;
}

/// Whether it has a fixed size, and may need more memory for percentiles, or strings that are longer than usual.
bool may_spill(const Unit& unit, size_t index) {
  const ir::Global& global = unit.program().globals[index];
  const bool has_strings = global.type == Type::string || unit.string_keys(index) != 0;
  return !global.keys.empty() &&
         (unit.plan().facts(index).tracks_percentiles || (has_strings && unit.allows_long_strings()));
}

bool grows_arrays_in_handlers(const Unit& unit) {
  for (size_t i = 0; i < unit.program().globals.size(); i++) {
    if (unit.program().globals[i].is_used && unit.plan().facts(i).is_contended && (unit.grows(i) || may_spill(unit, i)))
      return true;
  }
  return false;
}

/// Whether one hit may add any number of elements, with no way to wait for memory.
bool has_bursts(const Unit& unit) {
  const ir::Program& program = unit.program();
  bool found = false;
  const auto look_in = [&](const ir::Node& code) {
    for (const auto& [global, use] : unit.calls().global_uses(code))
      found = found || (use.writes && unit.grows(global));
  };
  for (size_t i = 0; i < program.routines.size() && !found; i++) {
    if (!unit.plan().reach(i).is_concurrent()) continue;
    if (unit.calls().is_recursive(i)) look_in(program.routines[i].body);
    ir::walk_routine(program.routines[i], [&](const ir::Node& node) {
      if (node.op == ir::Op::loop || node.op == ir::Op::each_element) look_in(node);
    });
  }
  return found;
}

bool reads_trace_records(const ir::Program& program) {
  bool found = false;
  for (const ir::Routine& routine : program.routines) {
    if (routine.is_used)
      ir::walk_routine(routine, [&](const ir::Node& node) { found = found || ir::is_trace_record(node); });
  }
  return found;
}

}  // namespace

// clang-format off
#define FACT(member, value) \
  Fact{#member, offsetof(struct stp_script, member), sizeof(stp_script.member), static_cast<int64_t>(value)}
// clang-format on

std::vector<Fact> facts_of(const Unit& unit) {
  const Options& options = unit.options();
  const Limits& limits = options.limits;
  const plan::Plan& plan = unit.plan();
  const bool grows = grows_arrays_in_handlers(unit);
  return {FACT(limits.actions, limits.actions),
          FACT(limits.life_actions, limits.life_actions),
          FACT(limits.actions_per_element, limits.actions_per_element),
          FACT(limits.memory_bytes, limits.memory_kilobytes * 1024),
          FACT(limits.nesting, plan.nesting_limit()),
          FACT(limits.string_length, limits.string_bytes - 1),
          FACT(limits.usual_string_length, limits.usual_string_bytes - 1),
          FACT(limits.histogram_margin, limits.histogram_margin),
          FACT(limits.histogram_width, limits.histogram_width),
          FACT(limits.errors, limits.errors),
          FACT(limits.skipped, limits.skipped),
          FACT(limits.backtrace, limits.backtrace),
          FACT(limits.stack_room, limits.stack_room),
          FACT(limits.active_returns, limits.active_returns),
          FACT(limits.procfs_bytes, limits.procfs_bytes.value_or(limits.string_bytes)),
          FACT(limits.buffer_megabytes, limits.buffer_megabytes),
          FACT(limits.overload_threshold, limits.overload_threshold),
          FACT(limits.overload_interval, limits.overload_interval),
          FACT(site_count, probes_in_order(unit.program()).size()),
          FACT(global_count, std::ranges::count(unit.program().globals, true, &ir::Global::is_used)),
          FACT(share_bytes, plan.share_bytes()),
          FACT(stripe_bytes, plan.stripe_bytes()),
          FACT(gathers, plan.is_gathering()),
          FACT(thread_bytes, unit.thread_bytes()),
          FACT(asks_for_target_set, needs(unit, ir::target_set)),
          FACT(keeps_stacks, needs(unit, ir::stack_store)),
          FACT(sends_stacks, needs(unit, ir::stack_records)),
          FACT(privilege, options.privilege),
          FACT(bulk_mode, options.bulk_mode),
          FACT(has_growing_handlers, grows || unit.thread_bytes() != 0 || needs(unit, ir::stack_store)),
          FACT(has_bursts, grows && has_bursts(unit)),
          FACT(keeps_long_strings, unit.keeps_long_strings()),
          FACT(reads_trace_records, reads_trace_records(unit.program())),
          FACT(cut_literals, unit.cut_literals()),
          FACT(regex_instructions, unit.largest_regex()),
          FACT(regex_groups, unit.most_groups()),
          FACT(suppress_handler_errors, options.suppress_handler_errors),
          FACT(time_handlers, options.time_handlers),
          FACT(skip_build_id_check, options.skip_build_id_check),
          FACT(uses_only_kprobes, options.uses_only_kprobes)};
}

std::vector<const ir::Probe*> probes_in_order(const ir::Program& program) {
  std::vector<const ir::Probe*> probes;
  for (const ir::Probe& probe : program.probes) {
    if (probe.site.family().name) probes.push_back(&probe);
  }
  const auto others = std::stable_partition(probes.begin(), probes.end(),
                                            [](const ir::Probe* probe) { return probe->site.family().is_serial; });
  std::stable_sort(probes.begin(), others, [](const ir::Probe* left, const ir::Probe* right) {
    return left->site.as<ir::LifeSite>()->sequence < right->site.as<ir::LifeSite>()->sequence;
  });
  return probes;
}

std::vector<size_t> settable_globals(const ir::Program& program) {
  std::vector<size_t> settable;
  std::set<std::string> names;
  for (size_t i = 0; i < program.globals.size(); i++) {
    const ir::Global& global = program.globals[i];
    const bool is_scalar =
        global.is_used && global.keys.empty() && global.type != Type::aggregate && !global.is_per_thread;
    if (is_scalar && names.insert(global.name).second) settable.push_back(i);
  }
  return settable;
}

std::vector<std::string> module_info(const Unit& unit) {
  const ir::Program& program = unit.program();
  std::vector<std::string> entries = unit.options().module_info;
  for (const size_t i : settable_globals(program))
    entries.push_back(fmt::format("parmtype={}:{}", program.globals[i].name, ir::type_name(program.globals[i].type)));
  for (const ir::Anchor* anchor : unit.anchors()) {
    if (anchor->kind == ir::Anchor::Kind::program) entries.push_back("spile_program=" + anchor->image);
  }
  for (const auto& [need, part] : {std::pair{ir::user_files, "names"},
                                   {ir::user_unwinding, "unwinding"},
                                   {ir::user_symbols, "symbols"},
                                   {ir::user_lines, "lines"},
                                   {ir::user_places, "places"}}) {
    if (needs(unit, need)) entries.push_back(fmt::format("spile_tables={}", part));
  }
  const auto begins_everywhere = [](const ir::Probe& probe) {
    const auto* site = probe.site.as<ir::ProcessSite>();
    return site && site->event == STP_PROCESS_BEGIN && !site->process && site->pid == 0;
  };
  if (needs(unit, ir::user_unwinding) && std::ranges::any_of(program.probes, begins_everywhere))
    entries.emplace_back("spile_tables=running");
  if (needs(unit, ir::stack_records)) entries.emplace_back("spile_stacks=1");
  const auto is_profile = [](const ir::Probe& probe) { return probe.site.as<ir::PerfSite>() != nullptr; };
  if (!unit.plan().backend().has_kernel && std::any_of(program.probes.begin(), program.probes.end(), is_profile))
    entries.emplace_back("spile_samples=3");
  if (unit.options().privilege != STP_PRIVILEGE_STAPDEV)
    entries.push_back(fmt::format("spile_privilege={}", privilege_name(unit.options().privilege)));
  if (!unit.plan().backend().is_module) entries.emplace_back("description=" STP_DESCRIPTION);
  return entries;
}

void check_entry_bytes(size_t bytes, const ir::Routine& handler) {
  if (bytes > max_entry_bytes) {
    throw Error(
        "entry-limit",
        fmt::format("this probe keeps {} bytes of @entry values, and the kernel allows {}", bytes, max_entry_bytes),
        handler.where,
        "each string takes about 512 bytes, or -DMAXSTRINGLEN: keep fewer, or put them in an array keyed by tid()");
  }
}

}  // namespace spile::emit
