// timer.ms(N) and the other periodic timers. timer.profile is a perf event.
#include <fmt/core.h>

#include <array>

#include "base/diagnostics.hpp"
#include "probes/families.hpp"

namespace spile::probes {
namespace {

constexpr int64_t second = 1'000'000'000;
constexpr int64_t shortest_period = second / 10'000;
constexpr int64_t longest_period = second * INT32_MAX;
constexpr int64_t most_jiffies = 1'000'000;

struct Unit {
  const char* name;
  int64_t nanoseconds;  ///< 0 for jiffies.
};

constexpr std::array<Unit, 9> units{{{"s", second},
                                     {"sec", second},
                                     {"ms", 1'000'000},
                                     {"msec", 1'000'000},
                                     {"us", 1'000},
                                     {"usec", 1'000},
                                     {"ns", 1},
                                     {"nsec", 1},
                                     {"jiffies", 0}}};

DerivedProbes make_timer(const Request& request, int64_t period, int64_t spread, bool in_jiffies) {
  return only({ir::TimerSite{period, spread, in_jiffies}, request.point()});
}

void check_range(const Request& request, int64_t value, int64_t least, int64_t most) {
  if (value >= least && value <= most) return;
  throw Error("bad-timer", fmt::format("{} is out of range", request.point()),
              fmt::format("give timer.{} a number from {} to {}", request.components[1].name, least, most));
}

DerivedProbes resolve_period(const Request& request, const Unit& unit) {
  const int64_t count = request.number(unit.name).value_or(0);
  const int64_t spread = request.number("randomize").value_or(0);
  const bool in_jiffies = unit.nanoseconds == 0;
  const int64_t scale = in_jiffies ? 1 : unit.nanoseconds;
  check_range(request, count, in_jiffies ? 1 : (shortest_period + scale - 1) / scale,
              in_jiffies ? most_jiffies : longest_period / scale);
  if (spread < 0 || spread > count) {
    throw Error("bad-timer", fmt::format("the randomization of {} is out of range", request.point()),
                fmt::format("give .randomize a number from 0 to {}", count));
  }
  return make_timer(request, count * scale, spread * scale, in_jiffies);
}

DerivedProbes resolve_frequency(const Request& request, Targets& /*targets*/) {
  const int64_t hertz = request.number("hz").value_or(0);
  check_range(request, hertz, 1, second / shortest_period);
  return make_timer(request, second / std::max<int64_t>(hertz, 1), 0, false);
}

}  // namespace

void add_timer_probes(PatternTree& tree) {
  for (const Unit& unit : units) {
    const Resolver resolve = [&unit](const Request& request, Targets& /*targets*/) {
      return resolve_period(request, unit);
    };
    tree.add(fmt::format("timer.{}(long)", unit.name), resolve, Needs::nothing);
    tree.add(fmt::format("timer.{}(long).randomize(long)", unit.name), resolve, Needs::nothing);
  }
  tree.add("timer.hz(long)", resolve_frequency, Needs::nothing);
}

}  // namespace spile::probes
