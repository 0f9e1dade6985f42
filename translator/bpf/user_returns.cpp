#include "bpf/user_returns.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "arch/x86_64/registers.h"
#include "base/text.hpp"

namespace spile::bpf {
namespace {

constexpr const char* use_a_module = "leave out --runtime=bpf, to run the script as a module";
constexpr size_t most_examples = 5;

/// A jump through a register is most often a switch's, so it is counted only if it does leave. Only x86_64 has jumps
/// whose target is stored.
bool surely_departs(const stp_waypoint& jump) {
  return jump.kind == STP_WAYPOINT_DEPARTURE && jump.index == 0 &&
         (jump.is_stored != 0 ? jump.base == STP_RIP + 1 : jump.displacement != 0);
}

const char* why_refused(const ir::Site& site) {
  return std::get<ir::UprobeSite>(site.details).return_catch == STP_RETURN_IN_CALLER
             ? "its exits are not known"
             : "it may end by a jump to code whose exits are not known";
}

void warn_of(const std::vector<const ir::Probe*>& probes, Diagnostics& diagnostics) {
  std::set<std::string> names;
  for (const ir::Probe* probe : probes) names.insert(probe->site.function);
  std::vector<std::string> examples(names.begin(), names.end());
  examples.resize(std::min(names.size(), most_examples));
  const std::string rest =
      names.size() > most_examples ? fmt::format(" and {} more", names.size() - most_examples) : "";
  diagnostics.warning(
      {"bpf-lacks",
       fmt::format("--runtime=bpf leaves out the returns of {}{}, which take a breakpoint in the caller",
                   join(examples, ", "), rest),
       probes.front()->where, use_a_module});
}

}  // namespace

bool needs_breakpoint_in_caller(const ir::Site& site) {
  const auto* uprobe = std::get_if<ir::UprobeSite>(&site.details);
  return uprobe &&
         (uprobe->return_catch == STP_RETURN_IN_CALLER || std::ranges::any_of(uprobe->waypoints, surely_departs));
}

void check_user_returns(const ir::Program& program, Diagnostics& diagnostics) {
  std::map<std::string, std::vector<const ir::Probe*>> left_out;
  std::set<std::string> kept;
  for (const ir::Probe& probe : program.probes) {
    if (needs_breakpoint_in_caller(probe.site)) {
      left_out[probe.where.outermost().describe()].push_back(&probe);
    } else if (const auto* uprobe = std::get_if<ir::UprobeSite>(&probe.site.details);
               uprobe && (uprobe->return_catch == STP_RETURN_NOT_CAUGHT || !uprobe->waypoints.empty())) {
      kept.insert(probe.where.outermost().describe());
    }
  }
  for (const auto& [place, probes] : left_out) {
    const ir::Probe& first = *probes.front();
    if (kept.contains(place) && std::get<ir::UprobeSite>(first.site.details).may_be_refused) {
      warn_of(probes, diagnostics);
      continue;
    }
    diagnostics.error({"bpf-lacks",
                       fmt::format("--runtime=bpf cannot probe {}: {}, so its return takes a breakpoint in the caller",
                                   first.site.point, why_refused(first.site)),
                       first.where, use_a_module});
  }
}

}  // namespace spile::bpf
