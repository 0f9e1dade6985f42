// Watches a guest's kernel console for trouble.
#pragma once

#include <deque>
#include <string>
#include <string_view>

namespace spile::vm {

/// Whether a line of the kernel's log opens an oops, a BUG, a WARNING, a stall or a panic.
bool reports_trouble(std::string_view line);

class ConsoleWatcher {
 public:
  /// Returns what the user must see: nothing until there is trouble, and every line from then on.
  std::string feed(std::string_view bytes);
  bool saw_trouble() const { return saw_trouble_; }
  /// The latest lines that feed() held back.
  std::string last_lines() const;

 private:
  std::string unfinished_line_;
  std::deque<std::string> held_back_;
  bool saw_trouble_ = false;
};

}  // namespace spile::vm
