// A kind of probe, as the host attaches it. runtime/bpf/probes has the other half of each.
#pragma once

#include <memory>

#include "staprun/bpf/interpreter.hpp"
#include "staprun/bpf/kernel.hpp"

namespace spile::staprun::bpf {

using Sites = std::vector<const portable::Record*>;

/// What a family may use. It outlives the family.
struct Services {
  const portable::Script& script;
  Heap& heap;
  Kernel& kernel;
  /// Only for the host's own thread.
  Interpreter& interpreter;
  std::function<void(const std::string&)> warn;
  /// The folder that --cgroup names, or -1.
  int cgroup = -1;

  /// A plan with this root, and these sites' handlers.
  ProgramPlan plan(const std::string& root, const Sites& sites) const;
};

/// Its constructor attaches the sites, or throws. Its destructor detaches them, after the end probes.
class Family {
 public:
  virtual ~Family() = default;

  /// Once the begin probes have run.
  virtual void begun() {}
  /// Every few milliseconds, in the host's thread.
  virtual void tick() {}
  /// No handler starts any more, and the end probes are about to run.
  virtual void stop() {}
};

std::unique_ptr<Family> attach_functions(const Services& services, const Sites& sites);
std::unique_ptr<Family> attach_tracepoints(const Services& services, const Sites& sites);
std::unique_ptr<Family> attach_perf_events(const Services& services, const Sites& sites);
std::unique_ptr<Family> attach_uprobes(const Services& services, const Sites& sites);
std::unique_ptr<Family> attach_syscalls(const Services& services, const Sites& sites);
std::unique_ptr<Family> attach_processes(const Services& services, const Sites& sites);
std::unique_ptr<Family> attach_timers(const Services& services, const Sites& sites);

/// Attaches every site but the begin, end and error probes.
std::vector<std::unique_ptr<Family>> attach_families(const Services& services);

}  // namespace spile::staprun::bpf
