#include "bpf/sites.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "abi/syscall_formats.h"
#include "base/overloaded.hpp"
#include "bpf/abi.hpp"
#include "bpf/function_sites.hpp"
#include "bpf/user_returns.hpp"
#include "emit/description.hpp"

namespace spile::bpf {
namespace {

struct Field {
  size_t offset, size;
};

// clang-format off
#define FIELD(member) {#member, {offsetof(stp_site, member), sizeof(std::declval<stp_site>().member)}}
#define OF_WAYPOINT(member) {"stp_waypoint." #member, {offsetof(stp_waypoint, member), sizeof(stp_waypoint::member)}}
#define FAMILY(NAME, name) {#name, STP_FAMILY_##NAME},

/// Those that the runtime reads. The host gets them all.
// NOLINTBEGIN(bugprone-sizeof-expression): some are pointers.
const std::map<std::string, Field> fields{
    FIELD(life.event), FIELD(life.sequence),
    FIELD(timer.period), FIELD(timer.spread), FIELD(timer.in_jiffies),
    FIELD(kprobe.anchor), FIELD(kprobe.offset), FIELD(kprobe.max_active),
    FIELD(kprobe.is_return), FIELD(kprobe.is_function_start),
    FIELD(tracepoint.module), FIELD(tracepoint.argument_count),
    FIELD(perf.type), FIELD(perf.config), FIELD(perf.period),
    FIELD(perf.frequency), FIELD(perf.process), FIELD(perf.counter),
    FIELD(watchpoint.anchor), FIELD(watchpoint.offset), FIELD(watchpoint.length),
    FIELD(watchpoint.in_process), FIELD(watchpoint.pid),
    FIELD(procfs.path), FIELD(procfs.mode), FIELD(procfs.max_size),
    FIELD(procfs.is_write), FIELD(procfs.is_unbounded),
    FIELD(uprobe.anchor), FIELD(uprobe.address), FIELD(uprobe.file_offset),
    FIELD(uprobe.semaphore_offset), FIELD(uprobe.stray_semaphore), FIELD(uprobe.process),
    FIELD(uprobe.pid), FIELD(uprobe.return_catch), FIELD(uprobe.is_in_goroutine),
    FIELD(uprobe.function_size), FIELD(uprobe.waypoint_count), FIELD(uprobe.waypoints),
    FIELD(process.event), FIELD(process.process), FIELD(process.pid),
    FIELD(syscall.formats), FIELD(syscall.number), FIELD(syscall.number_32),
    FIELD(syscall.max_active), FIELD(syscall.result_format), FIELD(syscall.is_any),
    FIELD(syscall.is_return), FIELD(syscall.may_write),
    OF_WAYPOINT(file_offset), OF_WAYPOINT(kind), OF_WAYPOINT(is_in_callee), OF_WAYPOINT(condition), OF_WAYPOINT(base),
    OF_WAYPOINT(index), OF_WAYPOINT(scale), OF_WAYPOINT(is_stored), OF_WAYPOINT(tested), OF_WAYPOINT(first_bit),
    OF_WAYPOINT(last_bit), OF_WAYPOINT(displacement)};
// NOLINTEND(bugprone-sizeof-expression)
// clang-format on

const std::map<std::string, stp_family> families{{"life", STP_FAMILY_LIFE}, STP_ATTACHED_FAMILIES(FAMILY)};

class SiteWriter {
 public:
  explicit SiteWriter(Tables& tables) : tables_(tables), linker_(tables.linker()) {}

  void write(const ir::Probe& probe, const Handler& handler, int64_t address) {
    const ir::Site& site = probe.site;
    const std::string family = site.family().name;
    portable::Record record{.numbers = {{"self", address},
                                        {"handler", handler.function},
                                        {"entry_handler", handler.entry_function},
                                        {"entry_size", handler.entry_bytes}},
                            .texts = {{"family", family}}};
    stp_site row{.entry_size = static_cast<stp_u32>(handler.entry_bytes), .family = families.at(family)};
    point(row.handler, handler.function);
    point(row.entry_handler, handler.entry_function);
    const auto add_text = [&](const char*& member, const char* name, const std::string& text) {
      if (!text.empty()) point(member, tables_.text(record.texts[name] = text));
    };
    add_text(row.point, "point", site.point);
    add_text(row.name, "name", probe.name);
    add_text(row.function, "function", site.function);
    add_text(row.label, "label", site.label);
    add_text(row.group, "group", site.group);
    add_text(row.place, "place", probe.where.outermost().describe());
    linker_.write(address, bytes_of(row));
    write_members(site.members(), family, address, record, "");
    if (needs_breakpoint_in_caller(site)) record.numbers["is_left_out"] = 1;
    linker_.script().sites.push_back(std::move(record));
  }

 private:
  /// In the record, a member of a table's row is as "waypoints.2.kind".
  void write_members(const ir::Members& members, const std::string& structure, int64_t address,
                     portable::Record& record, const std::string& prefix) {
    for (const ir::Member& member : members) {
      const std::string name = prefix + member.name;
      const int64_t word =
          std::visit(Overloaded{[](int64_t number) { return number; },
                                [&](const std::string& text) { return tables_.text(record.texts[name] = text); },
                                [&](const ir::AnchorPtr& anchor) { return tables_.anchor(*anchor); },
                                [&](const ir::Member::Table& table) { return write_waypoints(table, record, name); }},
                     member.value);
      if (word != 0) record.numbers[name] = word;
      if (const auto field = fields.find(fmt::format("{}.{}", structure, member.name)); field != fields.end())
        linker_.write(address + static_cast<int64_t>(field->second.offset),
                      bytes_of(word).substr(0, field->second.size));
    }
  }

  int64_t write_waypoints(const ir::Member::Table& table, portable::Record& record, const std::string& name) {
    const int64_t first = linker_.reserve(table.rows.size() * sizeof(stp_waypoint));
    for (size_t i = 0; i < table.rows.size(); i++) {
      write_members(table.rows[i], table.structure, first + static_cast<int64_t>(i * sizeof(stp_waypoint)), record,
                    fmt::format("{}.{}.", name, i));
    }
    return first;
  }

  Tables& tables_;
  Linker& linker_;
};

/// Fetching a system call's arguments is a fifth of a plain hit, so a script that looks at none is spared it.
bool may_read_syscall_arguments(const ir::Program& program) {
  bool reads = false;
  for (const ir::Routine& routine : program.routines) {
    if (!routine.is_used) continue;
    ir::walk_routine(routine, [&](const ir::Node& node) {
      if (node.is(ir::Primitive::read_argument)) {
        reads |= node.operands[0].op != ir::Op::number || node.operands[0].number < STP_SYSCALL_ARGUMENTS;
      } else if (node.op == ir::Op::native) {
        const std::string_view name = node.get<ir::Native>().name;
        reads |= name == "__argument" || name == "__syscall_argument" || name == "__syscall_argstr";
      }
    });
  }
  return reads;
}

}  // namespace

int64_t write_sites(Tables& tables, const std::vector<Handler>& handlers) {
  const std::vector<const ir::Probe*> probes = emit::probes_in_order(tables.unit().program());
  const int64_t first = tables.linker().reserve(probes.size() * sizeof(stp_site));
  const FunctionSites function_sites(tables);
  tables.linker().script().symbols["reads arguments"] = may_read_syscall_arguments(tables.unit().program()) ? 1 : 0;
  for (size_t i = 0; i < probes.size(); i++) {
    SiteWriter(tables).write(*probes[i], handlers[probes[i]->handler],
                             first + static_cast<int64_t>(i * sizeof(stp_site)));
    function_sites.describe(*probes[i], tables.linker().script().sites.back());
  }
  return first;
}

}  // namespace spile::bpf
