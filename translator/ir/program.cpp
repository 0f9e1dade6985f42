#include "ir/program.hpp"

#include <array>

namespace spile::ir {
namespace {

constexpr int64_t logarithmic_buckets = 128;
constexpr std::array statistic_names{"@count", "@sum", "@min", "@max", "@avg", "@variance", "@percentile"};

}  // namespace

int64_t Histogram::bucket_count() const {
  if (step == 0) return logarithmic_buckets;
  const uint64_t steps = (static_cast<uint64_t>(high) - static_cast<uint64_t>(low)) / static_cast<uint64_t>(step);
  // One bucket starts at `high`, and two more hold what is out of range.
  return static_cast<int64_t>(std::min<uint64_t>(steps, INT32_MAX)) + 3;
}

Diagnostic Program::with_trail(Diagnostic diagnostic, const Routine& routine) const {
  bool has_reached_user = diagnostic.where.in_user_code();
  for (const Routine* step = &routine; step; step = step->first_caller ? &routines[*step->first_caller] : nullptr) {
    for (const Note& note : step->trail) {
      if (has_reached_user) return diagnostic;
      diagnostic.notes.push_back(note);
      has_reached_user = note.where.in_user_code();
    }
  }
  return diagnostic;
}

const char* type_name(Type type) {
  constexpr std::array names{"unknown", "no value", "long", "string", "aggregate"};
  return names[static_cast<size_t>(type)];
}

const char* statistic_name(Statistic statistic) {
  return statistic_names[static_cast<size_t>(statistic)];
}

std::optional<Statistic> find_statistic(std::string_view name) {
  for (size_t i = 0; i < statistic_names.size(); i++) {
    if (name == statistic_names[i]) return static_cast<Statistic>(i);
  }
  return std::nullopt;
}

}  // namespace spile::ir
