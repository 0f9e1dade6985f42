#include "bpf/function_sites.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/text.hpp"

namespace spile::bpf {
namespace {

/// staprun gives trampolines to only a few of a wildcard's functions, or none, and asking may take their DWARF.
constexpr ptrdiff_t most_sites_asked_about = 64;

/// A BPF trampoline has only the arguments and the result, where the module's hooks also have what a stack needs.
bool looks_at_registers(const ir::Native& native) {
  static const std::set<std::string> names{"__argument",        "__register", "__set_argument",
                                           "__vector_register", "print_regs", "probing_32bit_app",
                                           "returnval",         "uaddr",      "user_mode"};
  return (native.needs & ~(ir::match_groups | ir::target_set)) != 0 || names.contains(native.name) ||
         contains(native.name, "stack") || contains(native.name, "backtrace");
}

}  // namespace

FunctionSites::FunctionSites(Tables& tables) : tables_(tables), use_(tables.unit().program(), looks_at_registers) {
  const auto is_kprobe = [](const ir::Probe& probe) { return probe.site.as<ir::KprobeSite>() != nullptr; };
  are_many_ = std::ranges::count_if(tables.unit().program().probes, is_kprobe) > most_sites_asked_about;
}

void FunctionSites::describe(const ir::Probe& probe, portable::Record& record) const {
  const auto* site = probe.site.as<ir::KprobeSite>();
  if (!site) return;
  const ir::Routine& handler = tables_.unit().program().routines[probe.handler];
  record.numbers["registers"] = static_cast<int64_t>(use_.of(handler.body).to_ullong());
  record.numbers["entry_registers"] = static_cast<int64_t>(use_.of(handler.entry_body).to_ullong());
  if (!site->is_function_start || !site->anchor || !is_identifier(probe.site.function)) return;
  if (are_many_ && site->may_be_refused) return;
  const std::string question = fmt::format("stp_fact_function${}${}", site->anchor->image, probe.site.function);
  record.numbers["is_named_alone"] = tables_.linker().link(question) == site->offset ? 1 : 0;
}

}  // namespace spile::bpf
