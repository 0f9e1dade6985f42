// The stacks of print_folded(), from their records to names.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <tuple>

#include "staprun/images/function_names.hpp"
#include "staprun/images/generated_code.hpp"

namespace spile::staprun {

/// The innermost comes first.
using Frames = std::vector<const Frame*>;

struct CountedStack {
  /// The label, if there is one, and then the frames from the outermost.
  std::vector<std::string_view> names;
  int64_t count = 0;
  std::string_view label;
  std::string_view unit;  ///< Empty for samples.
  /// The parts of `count`, which differ in where they are within those functions.
  std::map<Frames, int64_t> parts;

  /// As "label;main;read 12\n". No name can pass for two, or end the line.
  std::string folded() const;
  /// For JSON and CTF.
  std::string record() const;
};

/// With \xNN for the bytes of control characters, which a terminal would obey, and for those in `others`.
std::string escape_controls(std::string_view text, std::string_view others = {});

inline int64_t wrapping_sum(int64_t one, int64_t other) {
  return static_cast<int64_t>(static_cast<uint64_t>(one) + static_cast<uint64_t>(other));
}

/// Adds up the stacks that would print the same names.
class StackSums {
 public:
  /// The result lasts until the next flush().
  const Frame* intern(Frame frame);
  void add(std::string label, std::string unit, const Frames& frames, int64_t count);
  /// Visits those that were added since the last time, the largest count first.
  void flush(const std::function<void(const CountedStack&)>& visit);

 private:
  using Key = std::tuple<std::vector<std::string_view>, std::string_view, std::string_view>;

  std::set<Frame> frames_;
  std::set<std::string> texts_;
  std::map<Key, std::map<Frames, int64_t>> stacks_;
};

class StackReader {
 public:
  /// Without `wants_places`, frames have only their names.
  StackReader(std::shared_ptr<FunctionNames> functions, std::shared_ptr<GeneratedCode> generated,
              FunctionNames::Identify identify, bool wants_places)
      : functions_(std::move(functions)),
        generated_(std::move(generated)),
        identify_(std::move(identify)),
        wants_places_(wants_places) {}

  /// Takes what follows the mark of a stack's record. Throws if it is not one.
  void add(std::string_view record);
  /// See StackSums.
  void flush(const std::function<void(const CountedStack&)>& visit);

 private:
  const Frames& frames_at(uint64_t file, uint64_t offset);

  std::shared_ptr<FunctionNames> functions_;
  std::shared_ptr<GeneratedCode> generated_;
  FunctionNames::Identify identify_;
  bool wants_places_;
  StackSums sums_;
  std::map<std::pair<uint64_t, uint64_t>, Frames> known_frames_;
};

}  // namespace spile::staprun
