#include "probes/function_exits.hpp"

#include <algorithm>
#include <deque>
#include <map>
#include <set>

#include "target/go_code.hpp"

namespace spile::probes {
namespace {

using target::Branch;
using target::CodePart;
using target::FrameState;
using Kind = Branch::Kind;

/// Each is a breakpoint that every other caller of its function pays for too.
constexpr size_t max_exits_in_callees = 48;

bool is_indirect(const Branch& branch) {
  return branch.kind == Kind::indirect_jump || branch.kind == Kind::table_jump;
}

bool is_frame(FrameState state) {
  return state != FrameState::empty && state != FrameState::unknown;
}

class ExitSearch {
 public:
  ExitSearch(target::CodeMap& map, uint64_t function, bool follows_tail_calls)
      : map_(map), function_(function), follows_tail_calls_(follows_tail_calls) {}

  std::optional<std::vector<Waypoint>> run() {
    go_to(function_, false);
    while (is_sound_ && !pending_.empty()) {
      const Start start = pending_.front();
      pending_.pop_front();
      is_in_callee_ = start.is_in_callee;
      follow(start.address);
    }
    // The code that resumes a call may be another function's, so the call need not leave by its own exits.
    if (switches_stacks_ && !exits_.empty()) return std::nullopt;
    if (!is_sound_ || !std::all_of(entered_.begin(), entered_.end(), [&](auto* part) { return is_explained(*part); }))
      return std::nullopt;
    return std::move(exits_);
  }

 private:
  struct Start {
    uint64_t address;
    bool is_in_callee;
  };

  /// The function's own code goes first, so what it shares with a callee counts as its own.
  void go_to(uint64_t address, bool is_in_callee) {
    if (is_in_callee) {
      pending_.push_back({address, true});
    } else {
      pending_.push_front({address, false});
    }
  }

  void add(Waypoint waypoint, const Branch& branch) {
    waypoint.is_in_callee = is_in_callee_;
    exits_.push_back(waypoint);
    exits_in_callees_ += is_in_callee_ ? 1 : 0;
    if (branch.refuses_probe || (branch.is_conditional && !branch.condition) ||
        exits_in_callees_ > max_exits_in_callees)
      is_sound_ = false;
  }

  /// Code that nothing leads to may be data, or be entered in a way that is not known here.
  bool is_explained(const CodePart& part) const {
    return std::all_of(part.code.branches.begin(), part.code.branches.end(), [&](const Branch& branch) {
      return branch.kind == Kind::stop || seen_.contains(branch.address);
    });
  }

  /// Jump tables, exceptions and Go's recover() lead to instructions that no branch names.
  void add_hidden_entries(const CodePart& part) {
    const std::vector<Branch>& branches = part.code.branches;
    const target::FrameTable::Range* range = map_.frames().range_at(part.code.start);
    const bool has_table = std::any_of(branches.begin(), branches.end(), [&](const Branch& branch) {
      return is_indirect(branch) && stays_in_function(part, branch);
    });
    if (has_table) {
      for (const uint64_t start : map_.cold_parts_of(part)) {
        cold_parts_.insert(start);
        go_to(start, is_in_callee_);
      }
    }
    if (std::any_of(branches.begin(), branches.end(), is_indirect) || (range && range->has_handlers) ||
        part.language == target::Language::go || target::is_cold_part(part.name) ||
        cold_parts_.contains(part.code.start)) {
      for (const Branch& branch : branches) go_to(branch.address, is_in_callee_);
    }
  }

  void follow(uint64_t address) {
    const CodePart* part = map_.part_at(address);
    if (!part || !part->code.starts_instruction[address - part->code.start]) {
      is_sound_ = false;
      return;
    }
    if (touched_.insert(part).second) add_hidden_entries(*part);
    if (address == part->code.start) entered_.insert(part);
    const std::vector<Branch>& branches = part->code.branches;
    auto branch = std::partition_point(branches.begin(), branches.end(),
                                       [&](const Branch& earlier) { return earlier.address < address; });
    for (; branch != branches.end(); ++branch) {
      if (!seen_.insert(branch->address).second || !leads_on(*part, *branch)) return;
    }
    // It runs on into whatever comes next.
    is_sound_ = false;
  }

  /// Notes what the instruction does, and returns whether the next one may follow it.
  bool leads_on(const CodePart& part, const Branch& branch) {
    switch (branch.kind) {
      case Kind::call:
        // A call into the function's own middle, as in a retpoline, is there to put an address on the stack.
        if (branch.target && branch.target != part.code.start && part.code.holds(*branch.target)) is_sound_ = false;
        return branch.next < part.code.end_of_work;
      case Kind::jump: note_jump(part, branch); return branch.is_conditional;
      case Kind::indirect_jump:
      case Kind::table_jump:
        if (!stays_in_function(part, branch))
          add({.kind = STP_WAYPOINT_DEPARTURE, .address = branch.address, .operand = branch.operand}, branch);
        return false;
      case Kind::return_:
        add({.kind = STP_WAYPOINT_RETURN, .address = branch.address, .operand = {.displacement = branch.popped_bytes}},
            branch);
        return false;
      case Kind::stack_load:
        // Where another register holds the frame, it only frees an array of variable length.
        switches_stacks_ |= map_.frames().state_at(branch.address) != FrameState::elsewhere;
        return true;
      case Kind::stop: return false;
      case Kind::unusual: is_sound_ = false; return false;
    }
    return false;
  }

  /// Some compilers describe only prologues, so their rules say that the frame is still there when it has gone.
  bool describes_epilogues(const CodePart& part) const {
    const auto [known, is_new] = describes_epilogues_.try_emplace(&part);
    const auto is_misdescribed = [&](const Branch& branch) {
      return branch.follows_epilogue && is_frame(map_.frames().state_at(branch.address));
    };
    if (is_new) known->second = std::none_of(part.code.branches.begin(), part.code.branches.end(), is_misdescribed);
    return known->second;
  }

  bool has_frame_at(const CodePart& part, const Branch& branch) const {
    return is_frame(map_.frames().state_at(branch.address)) && describes_epilogues(part);
  }

  /// If this cannot be told now, the runtime looks at the stack pointer and the target.
  bool stays_in_function(const CodePart& part, const Branch& jump) const {
    return jump.kind == Kind::table_jump || has_frame_at(part, jump) ||
           (part.language == target::Language::go && jump.operand.index);
  }

  void note_jump(const CodePart& part, const Branch& jump) {
    const uint64_t target = jump.target.value_or(0);
    if (target == function_) {
      if (!restarts_after_growing_stack(map_, part, jump))
        add(jump_waypoint(map_, is_in_callee_ ? STP_WAYPOINT_TAIL_CALL : STP_WAYPOINT_LOOP, jump, target), jump);
      return;
    }
    if (map_.is_in_linkage_table(target))
      return add(jump_waypoint(map_, STP_WAYPOINT_DEPARTURE, jump, map_.behind_stub(target)), jump);
    if (part.code.holds(target) || has_frame_at(part, jump)) return go_to(target, is_in_callee_);
    const CodePart* other = map_.part_at(target);
    if (other && (target != other->code.start || target::is_cold_part(other->name)))
      return go_to(target, is_in_callee_);
    if (!other || !follows_tail_calls_) return add(jump_waypoint(map_, STP_WAYPOINT_DEPARTURE, jump, target), jump);
    add(jump_waypoint(map_, STP_WAYPOINT_TAIL_CALL, jump, target), jump);
    // With no word on the frame, the runtime may not know this jump for a tail call.
    go_to(target, is_in_callee_ || map_.frames().state_at(jump.address) == FrameState::empty);
  }

  target::CodeMap& map_;
  uint64_t function_;
  bool follows_tail_calls_;

  std::deque<Start> pending_;
  bool is_in_callee_ = false;
  std::set<uint64_t> seen_, cold_parts_;
  std::set<const CodePart*> touched_, entered_;
  mutable std::map<const CodePart*, bool> describes_epilogues_;

  std::vector<Waypoint> exits_;
  size_t exits_in_callees_ = 0;
  bool is_sound_ = true;
  bool switches_stacks_ = false;
};

}  // namespace

Waypoint jump_waypoint(const target::CodeMap& map, stp_waypoint_kind kind, const Branch& jump, uint64_t target) {
  return {.kind = kind,
          .address = jump.address,
          .condition = jump.condition,
          .operand = {.base = map.instructions().program_counter(),
                      .displacement = static_cast<int64_t>(target - jump.address)}};
}

std::optional<std::vector<Waypoint>> find_exits(target::CodeMap& map, uint64_t function) {
  std::optional<std::vector<Waypoint>> exits = ExitSearch(map, function, true).run();
  return exits ? std::move(exits) : ExitSearch(map, function, false).run();
}

}  // namespace spile::probes
