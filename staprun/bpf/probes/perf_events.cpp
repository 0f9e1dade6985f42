// Perf events, timer.profile and watchpoints. To the kernel all are perf events, and a site has one on each CPU.
#include <fmt/core.h>
#include <linux/hw_breakpoint.h>
#include <unistd.h>

#include <bit>
#include <ctime>

#include "abi/bpf_calls.h"
#include "staprun/bpf/probes/hooks.hpp"
#include "staprun/bpf/probes/program_file.hpp"
#include "staprun/bpf/probes/throttles.hpp"

namespace spile::staprun::bpf {
namespace {

bool is_watchpoint(const portable::Record& site) {
  return site.text("family") == "watchpoint";
}

/// The coarse clocks advance once a tick.
uint64_t tick_nanoseconds() {
  timespec resolution{};
  clock_getres(CLOCK_MONOTONIC_COARSE, &resolution);
  return resolution.tv_nsec;
}

std::string online_cpus() {
  return try_read_file("/sys/devices/system/cpu/online").value_or("");
}

std::string explain(const portable::Record& site, int error) {
  if (error == EACCES || error == EPERM) return "this process may not open that perf event";
  if (is_watchpoint(site) && error == ENOSPC) return "all of the processor's debug registers (4) are in use";
  if (is_watchpoint(site))
    return "the kernel allows no watchpoint there; the length must be 1, 2, 4 or 8, and the address a multiple of it";
  if (error == EINVAL && site.number("frequency") != 0)
    return "the rate may be above the sysctl kernel.perf_event_max_sample_rate";
  if (error != ENOENT && error != EOPNOTSUPP && error != ENODEV) return "";
  if (site.number("type") == PERF_TYPE_SOFTWARE) return "this kernel has no such software event";
  return "this machine has no hardware counter (PMU) for that event, as is usual in a virtual machine; try a perf.sw "
         "event or timer.profile";
}

class PerfEvents : public Family {
 public:
  PerfEvents(const Services& services, const Sites& sites) : services_(services), online_(online_cpus()) {
    allow_many_open_files();
    ProgramPlan plan = services.plan("stp_bpf_on_" + sites.front()->text("family"), sites);
    plan.type = BPF_PROG_TYPE_PERF_EVENT;
    plan.cookie = std::nullopt;
    plan.words = words_of_registers(~uint64_t{0});
    program_ = services.kernel.load(plan);
    for (const portable::Record* site : sites) {
      check_process(*site);
      sources_.push_back(
          {site, cookie_for(*site), is_watchpoint(*site) ? describe_watchpoint(*site) : describe_event(*site)});
      sources_.back().cpus.resize(services.heap.shared().cpu_count);
      open_missing(sources_.back());
    }
  }

  /// An event does not come back with its CPU.
  void tick() override {
    count_throttles();
    std::string online = online_cpus();
    if (online == online_) return;
    online_ = std::move(online);
    for (Source& source : sources_) {
      for (size_t cpu = 0; cpu < source.cpus.size(); cpu++) {
        if (is_offline(cpu)) source.cpus[cpu] = {};
      }
      open_missing(source);
    }
  }

  void stop() override {
    count_throttles();
    for (const Source& source : sources_) report_turns_taken(source);
    sources_.clear();
  }

 private:
  struct OnCpu {
    FileDescriptor event, link;
    std::optional<Throttles> throttles;
  };
  struct Source {
    const portable::Record* site;
    uint64_t cookie;
    perf_event_attr event;
    std::vector<OnCpu> cpus;
  };

  static bool is_offline(size_t cpu) {
    const std::string folder = fmt::format("/sys/devices/system/cpu/cpu{}", cpu);
    return !is_directory(folder) || try_read_file(folder + "/online") == "0\n";
  }

  void check_process(const portable::Record& site) const {
    if (site.number("in_process") != 0 && site.number("anchor") != 0)
      throw cannot_attach(site, EINVAL, "a process's watchpoint needs an address");
    const bool is_for_target = is_watchpoint(site) ? site.number("in_process") != 0 && site.number("pid") == 0
                                                   : site.number("process") != 0 && site.text("process").empty() &&
                                                         services_.interpreter.call("stp_bpf_on_perf_has_cgroup") == 0;
    if (is_for_target && services_.heap.shared().target == 0)
      throw cannot_attach(site, ESRCH, "there is no target; use -c or -x");
  }

  uint64_t cookie_for(const portable::Record& site) {
    const uint64_t cookie = services_.heap.allocate(sizeof(stp_perf_source));
    auto& source = services_.heap.at<stp_perf_source>(cookie);
    source.site = site.number("self");
    if (site.text("process").empty()) return cookie;
    const int file = programs_.emplace_back(open_program(services_, site.text("process"))).get();
    if (file < 0) throw cannot_attach(site, errno, "its program cannot be opened");
    source.program = services_.interpreter.call("stp_bpf_on_perf_opened_inode", {static_cast<uint64_t>(file)});
    if (source.program == 0) throw cannot_attach(site, EFAULT, "its program's inode cannot be read");
    return cookie;
  }

  static perf_event_attr describe_event(const portable::Record& site) {
    perf_event_attr event{};
    event.type = site.number("type");
    event.config = site.number("config");
    event.freq = site.number("frequency") != 0 ? 1 : 0;
    event.sample_period = site.number(event.freq != 0 ? "frequency" : "period");
    if (event.sample_period == 0) event.sample_period = tick_nanoseconds();
    event.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    return event;
  }

  perf_event_attr describe_watchpoint(const portable::Record& site) const {
    perf_event_attr event{};
    event.type = PERF_TYPE_BREAKPOINT;
    event.pinned = 1;
    event.sample_period = 1;
    event.bp_addr = address_of_site(services_, site);
    event.bp_len = std::bit_ceil(static_cast<uint64_t>(site.number("length")));
    event.bp_type = site.number("on_read_too") != 0 ? HW_BREAKPOINT_RW : HW_BREAKPOINT_W;
    return event;
  }

  void open_missing(Source& source) const {
    for (size_t cpu = 0; cpu < source.cpus.size(); cpu++) {
      OnCpu& own = source.cpus[cpu];
      if (own.link) continue;
      own.event = open_perf_event(source.event, static_cast<int>(cpu));
      if (own.event) own.link = link_to_event(program_, own.event, source.cookie);
      const int error = errno;
      if (!own.link && !is_offline(cpu)) throw cannot_attach(*source.site, error, explain(*source.site, error));
      if (own.link && !is_watchpoint(*source.site)) own.throttles.emplace(own.event);
    }
  }

  void count_throttles() {
    for (Source& source : sources_) {
      uint64_t count = 0;
      for (OnCpu& own : source.cpus) count += own.throttles ? own.throttles->take() : 0;
      if (count != 0)
        services_.interpreter.call("stp_bpf_on_perf_throttled",
                                   {static_cast<uint64_t>(source.site->number("self")), count});
    }
  }

  void report_turns_taken(const Source& source) const {
    constexpr uint64_t whole = 100;
    uint64_t enabled = 0;
    uint64_t running = 0;
    for (const OnCpu& own : source.cpus) {
      std::array<uint64_t, 3> count_and_times{};
      if (read(own.event.get(), count_and_times.data(), sizeof count_and_times) != sizeof count_and_times) continue;
      enabled += count_and_times[1];
      running += count_and_times[2];
    }
    const uint64_t percent = running / (enabled / whole + 1);
    if (running == enabled || percent >= whole - 1) return;
    services_.warn(
        fmt::format("{} saw only about {}% of its events, because it took turns with others at the processor's "
                    "counters; use fewer at once",
                    source.site->text("point"), percent));
  }

  const Services& services_;
  std::string online_;
  /// They keep the inodes in memory.
  std::vector<FileDescriptor> programs_;
  FileDescriptor program_;
  std::vector<Source> sources_;
};

}  // namespace

std::unique_ptr<Family> attach_perf_events(const Services& services, const Sites& sites) {
  return std::make_unique<PerfEvents>(services, sites);
}

}  // namespace spile::staprun::bpf
