// System calls: one program at the entry of them all, and one at the return.
#include "staprun/bpf/tasks.hpp"

namespace spile::staprun::bpf {
namespace {

class Syscalls : public Family {
 public:
  Syscalls(const Services& services, const Sites& sites) {
    if (services.script.symbol("reads arguments") == 0) services.interpreter.call("stp_bpf_on_syscall_skip_arguments");
    Sites entries;
    Sites returns;
    for (const portable::Record* site : sites) (site->number("is_return") != 0 ? returns : entries).push_back(site);
    const char* root = entries.empty() ? "stp_bpf_on_syscall_note" : "stp_bpf_on_syscall_entry_and_note";
    ProgramPlan at_entry = services.plan(returns.empty() ? "stp_bpf_on_syscall_entry" : root, entries);
    for (const portable::Record* site : returns) {
      if (site->number("entry_handler") != 0) at_entry.handlers.insert(site->number("entry_handler"));
    }
    // The return comes first, so that no note is left behind.
    if (!returns.empty())
      return_ = hook_tracepoint(services, "sys_exit", services.plan("stp_bpf_on_syscall_return", returns), 2);
    entry_ = hook_tracepoint(services, "sys_enter", at_entry, 2);
  }

 private:
  FileDescriptor return_, entry_;
};

}  // namespace

std::unique_ptr<Family> attach_syscalls(const Services& services, const Sites& sites) {
  return std::make_unique<Syscalls>(services, sites);
}

}  // namespace spile::staprun::bpf
