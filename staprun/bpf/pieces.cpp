#include "staprun/bpf/pieces.hpp"

namespace spile::staprun::bpf {
namespace {

using portable::Instruction;
using portable::Op;
namespace reg = portable::reg;

/// A chunk ends at the first return after the one size, or else at the other, well within a jump's reach.
constexpr size_t usual_chunk = 700, largest_chunk = 1500;

LiveSet bit_for(portable::Register number) {
  return number >= reg::a0 && number < reg::a0 + registers_in_hand ? 1U << (number - reg::a0) : 0;
}

}  // namespace

Pieces::Pieces(const FlatCode& flat) {
  split(flat);
  for (size_t i = 0; i < code_.size(); i++) {
    if (code_[i].op == Op::label) places_[code_[i].target] = i;
  }
  pieces_.resize(places_.size());
  add_entry(code_.front().target);
  for (size_t i = 0; i < code_.size(); i++) {
    const Instruction& step = code_[i];
    const bool moves = step.op == Op::jump || step.op == Op::branch || step.op == Op::call;
    if (moves && !is_plain_jump(i, step.target)) add_entry(step.target);
    if (step.op == Op::call || needs_hook_context(step)) add_entry(code_[i + 1].target);
  }
  find_live_registers();
}

void Pieces::split(const FlatCode& flat) {
  auto next_label = static_cast<int64_t>(flat.label_count);
  code_.push_back({.op = Op::label, .target = next_label++});
  chunks_.push_back({0, 0});
  for (const Instruction& step : flat.code) {
    const Instruction last = code_.back();
    const size_t size = code_.size() - chunks_.back().start;
    const bool has_ended = last.op == Op::leave || last.op == Op::halt;
    const bool runs_on = !has_ended && last.op != Op::jump && last.op != Op::call && !needs_hook_context(last);
    if (size >= largest_chunk || (size >= usual_chunk && has_ended)) {
      if (runs_on) code_.push_back({.op = Op::jump, .target = next_label});
      chunks_.back().end = code_.size();
      chunks_.push_back({code_.size(), 0});
      chunk_of_.resize(code_.size(), chunks_.size() - 2);
      if (runs_on) code_.push_back({.op = Op::label, .target = next_label++});
    }
    code_.push_back(step);
  }
  chunks_.back().end = code_.size();
  chunk_of_.resize(code_.size(), chunks_.size() - 1);
  places_.resize(next_label);
}

bool Pieces::is_plain_jump(size_t from, int64_t label) const {
  return places_[label] > from && chunk_of_[places_[label]] == chunk_of_[from];
}

void Pieces::add_entry(int64_t label) {
  if (pieces_[label] != 0) return;
  const size_t chunk = chunk_of_[places_[label]];
  pieces_[label] = static_cast<int64_t>((chunk << chunk_shift) + first_piece + chunks_[chunk].entries.size());
  chunks_[chunk].entries.push_back(label);
}

LiveSet Pieces::live_from(size_t place) const {
  const Instruction& step = code_[place];
  const LiveSet after = live_[place + 1];
  const LiveSet read = bit_for(step.a) | bit_for(step.b);
  switch (step.op) {
    case Op::halt: return 0;
    case Op::leave: return bit_for(reg::a0) | bit_for(reg::a1);
    case Op::jump:
    case Op::call: return live_at(step.target);
    case Op::branch: return read | after | live_at(step.target);
    case Op::helper: return (1U << portable::helpers.at(step.target).arguments.size()) - 1;
    case Op::compare_exchange: return read | after | bit_for(step.d);
    default: return read | (after & ~bit_for(step.d));
  }
}

void Pieces::find_live_registers() {
  live_.resize(code_.size() + 1);
  for (bool has_changed = true; has_changed;) {
    has_changed = false;
    for (size_t place = code_.size(); place-- > 0;) {
      const LiveSet live = live_from(place);
      has_changed = has_changed || live != live_[place];
      live_[place] = live;
    }
  }
}

}  // namespace spile::staprun::bpf
