// How a probe on a program's function sees each call of it once, and its return.
#pragma once

#include "ir/site.hpp"
#include "probes/function_exits.hpp"
#include "probes/image.hpp"

namespace spile::probes {

/// See struct stp_uprobe_site.
struct CallPlan {
  uint64_t entry = 0;
  stp_return_catch return_catch = STP_RETURN_NOT_CAUGHT;
  bool is_in_goroutine = false;
  uint64_t function_size = 0;
  std::vector<Waypoint> waypoints;
};

class CallPlanner {
 public:
  CallPlanner(const target::ElfFile& file, const target::SymbolTable& symbols) : map_(file, symbols) {}

  target::CodeMap& map() { return map_; }

  CallPlan plan_entry(uint64_t function);
  CallPlan plan_return(uint64_t function);
  CallPlan plan_stub_return(uint64_t stub, std::string_view name);

  /// Why a probe, placed as planned, would harm the program or be wrong.
  std::optional<Refusal> refusal(const CallPlan& plan);

  /// Adds what the plan says to a site of the uprobe family.
  void describe(const CallPlan& plan, ir::Site& site) const;

 private:
  uint64_t past_idle_instructions(const target::CodePart& part, uint64_t address) const;
  bool has_return_address(uint64_t function);
  void add_unwinding_waypoints(CallPlan& plan);

  target::CodeMap map_;
  std::optional<std::vector<Waypoint>> unwinding_waypoints_;
};

}  // namespace spile::probes
