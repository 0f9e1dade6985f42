// The stacks of print_folded(), from their records to names.
#pragma once

#include <map>
#include <memory>
#include <unordered_set>

#include "staprun/images/function_names.hpp"

namespace spile::staprun {

struct CountedStack {
  /// The label, if there is one, and then the frames from the outermost.
  std::vector<std::string_view> names;
  int64_t count = 0;

  /// As "label;main;read 12\n". No name can pass for two, or end the line.
  std::string folded() const;
};

class StackReader {
 public:
  StackReader(std::shared_ptr<FunctionNames> functions, FunctionNames::Identify identify)
      : functions_(std::move(functions)), identify_(std::move(identify)) {}

  /// Takes what follows the mark of a stack's record. Throws if it is not one.
  void add(std::string_view record);
  bool is_empty() const { return counts_.empty(); }
  /// Visits those that were added since the last time: each list of names once, and the largest count first.
  void flush(const std::function<void(const CountedStack&)>& visit);

 private:
  std::string_view intern(std::string name);

  std::shared_ptr<FunctionNames> functions_;
  FunctionNames::Identify identify_;
  std::unordered_set<std::string> names_;
  std::map<std::vector<std::string_view>, int64_t> counts_;
};

}  // namespace spile::staprun
