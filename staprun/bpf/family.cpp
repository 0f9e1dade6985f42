#include "staprun/bpf/family.hpp"

namespace spile::staprun::bpf {
namespace {

struct Row {
  const char* name;
  std::unique_ptr<Family> (*attach)(const Services&, const Sites&);
};

// clang-format off
const std::array rows{
    Row{"syscall", attach_syscalls},
    Row{"process", attach_processes},
    Row{"timer", attach_timers},
    Row{"kprobe", attach_functions},
    Row{"tracepoint", attach_tracepoints},
    Row{"perf", attach_perf_events},
    Row{"watchpoint", attach_perf_events},
    Row{"uprobe", attach_uprobes},
};
// clang-format on

}  // namespace

ProgramPlan Services::plan(const std::string& root, const Sites& sites) const {
  ProgramPlan plan{.root = &script.functions.at(script.symbol(root))};
  for (const portable::Record* site : sites) plan.handlers.insert(site->number("handler"));
  return plan;
}

std::vector<std::unique_ptr<Family>> attach_families(const Services& services) {
  std::map<std::string, Sites> sites;
  for (const portable::Record& site : services.script.sites) sites[site.text("family")].push_back(&site);
  // That family looks after programs' files, whose variables any handler may read.
  if (services.script.symbols.contains("stp_bpf_programs_mapped_inode")) sites.try_emplace("uprobe");
  std::vector<std::unique_ptr<Family>> families;
  for (const Row& row : rows) {
    if (sites.contains(row.name)) families.push_back(row.attach(services, sites[row.name]));
  }
  return families;
}

}  // namespace spile::staprun::bpf
