#include "staprun/bpf/tasks.hpp"

#include <bpf/bpf.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cctype>

#include "abi/processor.h"
#include "staprun/bpf/probes/hooks.hpp"
#include "staprun/bpf/refusals.hpp"

namespace spile::staprun::bpf {
namespace {

FileDescriptor open_kprobe_at(const char* function) {
  const std::string type = try_read_file("/sys/bus/event_source/devices/kprobe/type").value_or("");
  if (type.empty()) return {};
  perf_event_attr event{};
  event.type = std::stoul(type);
  event.kprobe_func = reinterpret_cast<uintptr_t>(function);
  return open_perf_event(event, 0);
}

/// Without this kprobe, tables come a moment after the first stack that lacks them.
FileDescriptor follow_mappings(const Services& services) {
  constexpr std::array arguments{STP_CALL_REGISTERS};
  const FileDescriptor event = open_kprobe_at("perf_event_mmap");
  if (!event) return {};
  ProgramPlan plan = services.plan("stp_bpf_on_mapping", {});
  plan.type = BPF_PROG_TYPE_KPROBE;
  plan.words = {{arguments[0], 0}};
  return link_to_event(services.kernel.load(plan), event, 0);
}

class Tasks : public Family {
 public:
  Tasks(const Services& services, int cgroup) : interpreter_(services.interpreter), cgroup_(cgroup) {
    if (services.script.symbols.contains("stp_bpf_on_task_free"))
      frees_ = hook_tracepoint(services, "sched_process_free", services.plan("stp_bpf_on_task_free", {}), 1);
    if ((cgroup >= 0 || services.heap.shared().target != 0) && services.script.symbols.contains("stp_bpf_on_mapping"))
      mappings_ = follow_mappings(services);
    if (cgroup >= 0 || services.heap.shared().target == 0 ||
        !services.script.symbols.contains("stp_bpf_on_target_fork"))
      return;
    forks_ = hook_tracepoint(services, "sched_process_fork", services.plan("stp_bpf_on_target_fork", {}), 2);
    for (const std::string& name : list_directory("/proc")) {
      if (std::isdigit(name.front()) != 0) interpreter_.call("stp_bpf_on_target_candidate", {std::stoull(name)});
    }
  }

  void tick() override {
    if (cgroup_ >= 0) describe_cgroup(interpreter_, cgroup_);
  }

 private:
  Interpreter& interpreter_;
  int cgroup_;
  FileDescriptor frees_, forks_, mappings_;
};

}  // namespace

void describe_cgroup(Interpreter& interpreter, int folder) {
  struct stat status {};
  if (fstat(folder, &status) != 0) throw system_error("cannot examine the cgroup");
  const bool is_removed = faccessat(folder, "cgroup.procs", F_OK, 0) != 0 && errno == ENOENT;
  interpreter.call("stp_bpf_host_describe_cgroup", {status.st_ino, is_removed ? 1U : 0U});
}

std::unique_ptr<Family> follow_tasks(const Services& services, int cgroup) {
  return std::make_unique<Tasks>(services, cgroup);
}

FileDescriptor hook_tracepoint(const Services& services, const char* name, ProgramPlan plan, int argument_count) {
  for (int i = 0; i < argument_count; i++) plan.words.emplace_back(i, i);
  const FileDescriptor program = services.kernel.load(plan);
  FileDescriptor link(bpf_raw_tracepoint_open(name, program.get()));
  if (!link) throw refusal(std::string("cannot attach to the tracepoint ") + name);
  return link;
}

}  // namespace spile::staprun::bpf
