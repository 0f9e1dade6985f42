// perf.type(N).config(N), and timer.profile, which is the CPU clock's event under another name.
#include <fmt/core.h>
#include <linux/perf_event.h>

#include <limits>

#include <algorithm>

#include "base/diagnostics.hpp"
#include "probes/families.hpp"
#include "probes/images.hpp"

namespace spile::probes {

namespace {

constexpr int64_t default_period = 1'000'000;
/// The kernel runs no clock event faster.
constexpr int64_t highest_frequency = 100'000;

int64_t number_within(const Request& request, const char* component, int64_t lowest, int64_t highest) {
  return request.number_within(component, lowest, highest, "perf-range").value_or(0);
}

/// The value of stp_perf_site.process.
std::string process_of(const Request& request, Targets& targets) {
  const auto name = request.text("process");
  // The target may be given only to staprun, so the runtime checks that there is one.
  if (!name) return "";
  const std::vector<ProgramPath> found = targets.images().finder().find_programs(*name);
  // Several containers may each have one at the same path.
  if (std::ranges::all_of(found, [&](const ProgramPath& path) { return path.there == found.front().there; }))
    return found.front().there;
  throw Error("ambiguous-program",
              fmt::format("'{}' matches {} programs, and a perf event takes one", *name, found.size()),
              "write a probe point for each");
}

DerivedProbes resolve_event(const Request& request, Targets& targets) {
  ir::PerfSite event{.type = number_within(request, "type", 0, std::numeric_limits<uint32_t>::max()),
                     .config = request.number("config").value_or(0),
                     .period = number_within(request, "sample", 1, std::numeric_limits<int64_t>::max()),
                     .frequency = number_within(request, "hz", 1, highest_frequency),
                     .counter = request.text("counter")};
  if (event.period == 0 && event.frequency == 0) event.period = default_period;
  if (request.has("process")) event.process = process_of(request, targets);
  return only({std::move(event), request.point()});
}

/// With no frequency, the runtime samples at the rate of the kernel's tick.
DerivedProbes resolve_profile(const Request& request, Targets& /*targets*/) {
  return only({ir::PerfSite{.type = PERF_TYPE_SOFTWARE,
                            .config = PERF_COUNT_SW_CPU_CLOCK,
                            .frequency = number_within(request, "hz", 1, highest_frequency)},
               request.point()});
}

}  // namespace

void add_perf_probes(PatternTree& tree) {
  for (const char* process : {"", ".process", ".process(string)"}) {
    const auto add = [&](const char* before, const char* after) {
      tree.add(fmt::format("perf.type(long).config(long){}{}{}", before, process, after), resolve_event);
    };
    add("", "");
    add("", ".counter(string)");
    for (const char* rate : {".sample(long)", ".hz(long)"}) {
      add(rate, "");
      if (*process != '\0') add("", rate);
    }
  }
  for (const char* pattern : {"timer.profile", "timer.profile.tick", "timer.profile.freq.hz(long)"}) {
    tree.add(pattern, resolve_profile, Needs::nothing);
  }
}

}  // namespace spile::probes
