// System calls: one program at the entry of them all, and one at the return.
#include <fmt/core.h>
#include <sched.h>

#include "base/text.hpp"
#include "staprun/bpf/probes/hooks.hpp"
#include "staprun/bpf/refusals.hpp"
#include "staprun/bpf/tasks.hpp"

namespace spile::staprun::bpf {
namespace {

std::optional<int64_t> event_number(const std::string& tracepoint) {
  const std::string path = fmt::format("/sys/kernel/tracing/events/raw_syscalls/{}/id", tracepoint);
  return parse_decimal(trim(try_read_file(path).value_or("")));
}

/// `word` is the place of the call's number, or of its result, in the record.
FileDescriptor hook_record(const Services& services, const std::string& tracepoint, ProgramPlan plan, int word) {
  plan.type = BPF_PROG_TYPE_TRACEPOINT;
  plan.words = {{word, 1}};
  perf_event_attr request{};
  request.type = PERF_TYPE_TRACEPOINT;
  request.config = event_number(tracepoint).value_or(0);
  const FileDescriptor program = services.kernel.load(plan);
  const FileDescriptor event = open_perf_event(request, sched_getcpu());
  FileDescriptor link = event ? link_to_event(program, event, 0) : FileDescriptor();
  if (!link) throw refusal("cannot attach to the tracepoint " + tracepoint);
  return link;
}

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
    // Newer kernels may preempt a raw tracepoint's program as it ends, and then keep it from every other thread of that
    // CPU. They never preempt one that perf calls.
    const bool uses_records = services.kernel.masks_interrupts() && event_number("sys_enter");
    if (uses_records) services.interpreter.call("stp_bpf_on_syscall_use_records");
    const auto hook = [&](const char* tracepoint, const ProgramPlan& plan, int word) {
      return uses_records ? hook_record(services, tracepoint, plan, word)
                          : hook_tracepoint(services, tracepoint, plan, 2);
    };
    // The return comes first, so that no note is left behind.
    if (!returns.empty()) return_ = hook("sys_exit", services.plan("stp_bpf_on_syscall_return", returns), 2);
    entry_ = hook("sys_enter", at_entry, 1);
  }

 private:
  FileDescriptor return_, entry_;
};

}  // namespace

std::unique_ptr<Family> attach_syscalls(const Services& services, const Sites& sites) {
  return std::make_unique<Syscalls>(services, sites);
}

}  // namespace spile::staprun::bpf
