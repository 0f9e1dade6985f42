// The life and the system calls of processes and threads.
#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "abi/sites.h"
#include "base/diagnostics.hpp"
#include "staprun/bpf/probes/program_file.hpp"
#include "staprun/bpf/tasks.hpp"

namespace spile::staprun::bpf {
namespace {

using portable::Record;

Sites with_events(const Sites& sites, std::initializer_list<stp_process_event> events) {
  Sites found;
  for (const Record* site : sites) {
    if (std::ranges::count(events, site->number("event")) != 0) found.push_back(site);
  }
  return found;
}

class Processes : public Family {
 public:
  Processes(const Services& services, const Sites& sites) : services_(services) {
    for (const Record* site : sites) set_filter(*site);
    const Sites begins = with_events(sites, {STP_PROCESS_BEGIN, STP_THREAD_BEGIN});
    const Sites life = with_events(sites, {STP_PROCESS_BEGIN, STP_THREAD_BEGIN, STP_PROCESS_END, STP_THREAD_END});
    if (!life.empty()) {
      hook("sched_process_exit", "stp_bpf_on_process_exit", life, 0);
      hook("sched_process_exec", "stp_bpf_on_process_exec", life, 0);
      hook("sched_process_fork", "stp_bpf_on_process_fork", {}, 2);
      adopt_running_threads(!begins.empty());
    }
    if (!begins.empty()) {
      // A tracepoint runs its programs in the order of their coming, so a thread begins before its calls are seen.
      for (const char* tracepoint : {"sys_enter", "sys_exit", "sched_switch"})
        hook(tracepoint, "stp_bpf_on_process_chance", begins, 0);
    }
    if (const Sites calls = with_events(sites, {STP_PROCESS_SYSCALL}); !calls.empty())
      hook("sys_enter", "stp_bpf_on_process_call", calls, 2);
    if (const Sites returns = with_events(sites, {STP_PROCESS_SYSCALL_RETURN}); !returns.empty())
      hook("sys_exit", "stp_bpf_on_process_return", returns, 2);
  }

  void stop() override {
    const auto dormant = std::ranges::count_if(awaited_, [&](const Thread& thread) { return is_dormant(thread); });
    if (dormant != 0) {
      services_.warn(fmt::format(
          "{} threads slept from start to end and ran no begin probe; only a module can run one in a sleeping thread",
          dormant));
    }
    if (const uint64_t missed = services_.interpreter.call("stp_bpf_on_process_threads_missed"); missed != 0) {
      services_.warn(fmt::format(
          "{} threads ran no begin or end probe because too many were alive; name a program, or use -c or -x", missed));
    }
  }

 private:
  struct Thread {
    uint64_t id;
    bool is_main;
  };

  void hook(const char* tracepoint, const char* root, const Sites& sites, int argument_count) {
    links_.push_back(hook_tracepoint(services_, tracepoint, services_.plan(root, sites), argument_count));
  }

  void set_filter(const Record& site) {
    const auto refuse = [&](const char* why) {
      return Error("cannot-probe", fmt::format("cannot probe {}: {}", site.text("point"), why));
    };
    uint64_t inodes = 0;
    uint64_t pid = site.number("pid");
    if (const std::string path = site.text("process"); !path.empty()) {
      if (!inode_lists_.contains(path)) inode_lists_[path] = list_programs(services_, path, programs_);
      inodes = inode_lists_[path];
      if (inodes == 0) throw refuse("its program cannot be opened");
    }
    if (pid != 0) {
      pid = services_.interpreter.call("stp_bpf_programs_process", {pid});
      if (pid == 0) throw refuse("there is no such process");
    }
    services_.interpreter.call("stp_bpf_on_process_filter", {static_cast<uint64_t>(site.number("self")), inodes, pid});
  }

  bool is_dormant(const Thread& thread) const {
    return services_.interpreter.call("stp_bpf_on_process_is_dormant", {thread.id, thread.is_main ? 1U : 0U}) != 0;
  }

  void adopt_running_threads(bool has_begin_probes) {
    for (const std::string& process : list_directory("/proc")) {
      if (std::isdigit(process.front()) == 0) continue;
      for (const std::string& name : list_directory(fmt::format("/proc/{}/task", process))) {
        const Thread thread{std::stoull(name), name == process};
        services_.interpreter.call("stp_bpf_on_process_adopt", {thread.id});
        if (has_begin_probes) awaited_.push_back(thread);
      }
    }
  }

  const Services& services_;
  /// Each stays open, so that its inode stays where it is.
  std::vector<FileDescriptor> programs_;
  std::map<std::string, uint64_t> inode_lists_;
  std::vector<Thread> awaited_;
  std::vector<FileDescriptor> links_;
};

}  // namespace

std::unique_ptr<Family> attach_processes(const Services& services, const Sites& sites) {
  return std::make_unique<Processes>(services, sites);
}

}  // namespace spile::staprun::bpf
