#include "emit/unit.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace spile::emit {
namespace {

using ir::Op;
using ir::Type;

constexpr size_t largest_inlined = 64;
constexpr size_t largest_left_to_compiler = 200;

size_t storage_for(int64_t bytes_with_nul) {
  constexpr size_t word = 8;
  const size_t length_and_text = sizeof(uint32_t) + static_cast<size_t>(bytes_with_nul) - 1;
  return (length_and_text + word + word - 1) / word * word;
}

}  // namespace

Unit::Unit(const plan::Plan& plan, const Options& options)
    : plan_(plan), program_(plan.program()), options_(options), sizes_(program_.routines.size()) {
  size_t position = 0;
  for (const ir::Global& global : program_.globals) global_positions_.push_back(global.is_used ? position++ : 0);
  for (size_t i = 0; i < program_.globals.size(); i++) {
    const ir::Global& global = program_.globals[i];
    if (!global.is_used || !global.is_per_thread) continue;
    thread_offsets_[i] = thread_bytes_;
    thread_bytes_ += global.type == Type::string ? string_bytes() : plan.bytes_of_number_or_aggregate(i);
  }
  for (const std::vector<size_t>& component : calls().components()) {
    for (const size_t routine : component) measure_size(routine);
  }
}

unsigned Unit::string_keys(size_t global) const {
  const std::vector<Type>& keys = program_.globals[global].keys;
  unsigned mask = 0;
  for (size_t i = 0; i < keys.size(); i++) mask |= keys[i] == Type::string ? 1U << i : 0;
  return mask;
}

bool Unit::grows(size_t global) const {
  const ir::Global& array = program_.globals[global];
  return options_.limits.arrays_grow && !array.keys.empty() && !array.capacity && !array.wraps;
}

void Unit::measure_size(size_t index) {
  const ir::Routine& routine = program_.routines[index];
  size_t size = routine.locals.size();
  const auto add_call = [&](size_t callee) { size += may_be_inlined(callee) ? sizes_[callee] : 1; };
  for (const size_t overload : routine.overloads) add_call(overload);
  ir::walk_routine(routine, [&](const ir::Node& node) {
    size++;
    if (node.op == Op::call) add_call(node.index());
  });
  sizes_[index] = size;
}

bool Unit::is_large(size_t routine) const {
  return sizes_[routine] > largest_left_to_compiler;
}

bool Unit::may_be_inlined(size_t routine) const {
  return sizes_[routine] <= largest_inlined && !calls().is_recursive(routine);
}

size_t Unit::string_bytes() const {
  return storage_for(options_.limits.string_bytes);
}

size_t Unit::kept_string_bytes() {
  keeps_long_strings_ = allows_long_strings();
  return sizeof(uint64_t) + storage_for(options_.limits.usual_string_bytes);
}

std::string Unit::histogram(size_t global, const ir::Histogram& shape) const {
  const std::vector<ir::Histogram>& shapes = plan_.facts(global).histograms;
  return fmt::format("&histograms{}[{}]", global, std::find(shapes.begin(), shapes.end(), shape) - shapes.begin());
}

}  // namespace spile::emit
