#include "probes/call_plan.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "target/go_code.hpp"

namespace spile::probes {
namespace {

using target::CodePart;
using target::FrameState;

/// Other code follows a call of these, and reaching it is no return.
constexpr std::array<std::string_view, 13> never_returning = {
    "longjmp", "_longjmp", "siglongjmp", "__longjmp_chk", "__cxa_throw",      "__cxa_rethrow", "_Unwind_Resume",
    "exit",    "_exit",    "abort",      "pthread_exit",  "__stack_chk_fail", "__assert_fail"};

/// These are not called, and may have no call-frame information to say so.
constexpr std::array never_called = {"_start", "_dlstart",        "_dl_start_user",    "__restore_rt",
                                     "_rt0_*", "runtime.rt0_go*", "runtime.sigreturn*"};

constexpr std::array catching_functions = {"__cxa_begin_catch", "*__rust_panic_cleanup"};
constexpr std::array setjmp_functions = {"setjmp", "_setjmp", "sigsetjmp", "__sigsetjmp"};

stp_u8 one_more(std::optional<int64_t> number) {
  return static_cast<stp_u8>(number ? *number + 1 : 0);
}

}  // namespace

/// A later instruction can stand in for an idle one if it runs exactly as often.
uint64_t CallPlanner::past_idle_instructions(const CodePart& part, uint64_t address) const {
  const std::vector<target::Branch>& branches = part.code.branches;
  while (const uint64_t idle = map_.instructions().idle_bytes(map_.file().bytes_at(address))) {
    const uint64_t next = address + idle;
    const auto may_lead_there = [&](const target::Branch& branch) {
      using Kind = target::Branch::Kind;
      return branch.target == next || (branch.target == address && address == part.code.start) ||
             branch.kind == Kind::table_jump || (branch.kind == Kind::indirect_jump && !branch.follows_epilogue);
    };
    if (!part.code.holds(next) || std::any_of(branches.begin(), branches.end(), may_lead_there)) break;
    address = next;
  }
  return address;
}

CallPlan CallPlanner::plan_entry(uint64_t function) {
  const CodePart* part = map_.part_at(function);
  if (!part) return {.entry = function};
  if (part->code.start != function) return {.entry = past_idle_instructions(*part, function)};
  CallPlan plan{.entry = past_idle_instructions(*part, target::after_stack_check(map_, *part)),
                .is_in_goroutine = target::runs_in_goroutine(map_, *part)};
  for (const target::Branch& branch : part->code.branches) {
    const bool can_be_probed = !branch.refuses_probe && branch.is_conditional == branch.condition.has_value();
    if (branch.kind == target::Branch::Kind::jump && branch.target == plan.entry && plan.entry == function &&
        can_be_probed)
      plan.waypoints.push_back(jump_waypoint(map_, STP_WAYPOINT_LOOP, branch, function));
  }
  // A jump in bytes that are really data must get no breakpoint.
  if (!plan.waypoints.empty() && !find_exits(map_, function)) plan.waypoints.clear();
  return plan;
}

CallPlan CallPlanner::plan_return(uint64_t function) {
  CallPlan plan{.entry = function,
                .return_catch = STP_RETURN_IN_CALLER,
                .is_in_goroutine = map_.language_at(function) != target::Language::other};
  if (const CodePart* part = map_.part_at(function); part && part->code.start == function) {
    plan.entry = past_idle_instructions(*part, target::after_stack_check(map_, *part));
    plan.is_in_goroutine = target::runs_in_goroutine(map_, *part);
    plan.function_size = function + part->size - plan.entry;
  }
  if (std::optional<std::vector<Waypoint>> exits = find_exits(map_, function)) {
    plan.return_catch = STP_RETURN_AT_EXITS;
    plan.waypoints = std::move(*exits);
  }
  const auto leaves = [](const Waypoint& exit) {
    return exit.kind == STP_WAYPOINT_TAIL_CALL || exit.kind == STP_WAYPOINT_DEPARTURE;
  };
  if (plan.return_catch == STP_RETURN_IN_CALLER || std::any_of(plan.waypoints.begin(), plan.waypoints.end(), leaves))
    add_unwinding_waypoints(plan);
  return plan;
}

CallPlan CallPlanner::plan_stub_return(uint64_t stub, std::string_view name) {
  if (std::find(never_returning.begin(), never_returning.end(), name) != never_returning.end())
    return {.entry = stub, .return_catch = STP_RETURN_AT_EXITS};
  CallPlan plan{.entry = stub, .return_catch = STP_RETURN_IN_CALLER};
  add_unwinding_waypoints(plan);
  return plan;
}

/// A call that has left its function is taken to return when its caller goes on, so it must not outlive an unwinding.
void CallPlanner::add_unwinding_waypoints(CallPlan& plan) {
  if (!unwinding_waypoints_) {
    std::vector<Waypoint> found;
    std::set<uint64_t> seen;
    const auto add = [&](stp_waypoint_kind kind, const char* pattern) {
      for (const uint64_t address : map_.entries_named(pattern)) {
        if (seen.insert(address).second) found.push_back({.kind = kind, .address = address});
      }
    };
    for (const char* pattern : catching_functions) add(STP_WAYPOINT_CATCH, pattern);
    for (const char* pattern : setjmp_functions) add(STP_WAYPOINT_SETJMP, pattern);
    unwinding_waypoints_ = std::move(found);
  }
  plan.waypoints.insert(plan.waypoints.end(), unwinding_waypoints_->begin(), unwinding_waypoints_->end());
}

bool CallPlanner::has_return_address(uint64_t function) {
  if (map_.is_in_linkage_table(function)) return true;
  for (const target::Symbol& symbol : map_.symbols().at(function)) {
    const auto fits = [&](const char* pattern) { return glob_match(pattern, std::string(symbol.name)); };
    if (std::any_of(never_called.begin(), never_called.end(), fits)) return false;
  }
  const FrameState state = map_.frames().state_at(function);
  return state == FrameState::empty || state == FrameState::unknown;
}

std::optional<Refusal> CallPlanner::refusal(const CallPlan& plan) {
  const target::CodeReader code = [&](uint64_t address) { return map_.file().bytes_at(address); };
  if (const std::optional<std::string_view> hazard = map_.instructions().uprobe_hazard(code, plan.entry))
    return Refusal{std::string(*hazard)};
  if (plan.return_catch == STP_RETURN_NOT_CAUGHT) return std::nullopt;
  if (!has_return_address(plan.entry)) return Refusal{"is not entered by a call, so it has no return", true};
  const bool is_go = map_.language_at(plan.entry) != target::Language::other;
  if (is_go && map_.file().architecture().word_bytes < sizeof(uint64_t))
    return Refusal{"was built by Go for 32 bits, whose calls cannot be followed when their stack moves"};
  if (is_go && !map_.has_go_registers())
    return Refusal{
        "was built by Go 1.16 or older (on arm64, 1.17), whose calls cannot be followed when their stack moves"};
  return std::nullopt;
}

void CallPlanner::describe(const CallPlan& plan, ir::Site& site) const {
  if (plan.return_catch == STP_RETURN_NOT_CAUGHT && plan.waypoints.empty()) return;
  auto& details = std::get<ir::UprobeSite>(site.details);
  details.return_catch = plan.return_catch;
  details.is_in_goroutine = plan.is_in_goroutine;
  details.function_size = plan.function_size;
  for (const Waypoint& waypoint : plan.waypoints) {
    const std::optional<uint64_t> offset = map_.file().file_offset_of(waypoint.address);
    if (!offset) throw map_.file().damaged(site.point + " leads outside its code");
    const target::JumpOperand& operand = waypoint.operand;
    const target::JumpCondition condition = waypoint.condition.value_or(target::JumpCondition());
    details.waypoints.push_back(
        {.file_offset = *offset,
         .kind = static_cast<stp_u8>(waypoint.kind),
         .is_in_callee = waypoint.is_in_callee,
         .condition = one_more(waypoint.condition ? std::optional(condition.code) : std::nullopt),
         .base = one_more(operand.base),
         .index = one_more(operand.index),
         .scale = static_cast<stp_u8>(operand.scale),
         .is_stored = operand.is_stored,
         .tested = one_more(condition.tested),
         .first_bit = condition.first_bit,
         .last_bit = condition.last_bit,
         .displacement = static_cast<stp_s32>(operand.displacement)});
  }
}

}  // namespace spile::probes
