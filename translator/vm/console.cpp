#include "vm/console.hpp"

#include "base/text.hpp"

namespace spile::vm {
namespace {

constexpr size_t max_lines_held_back = 15;

}  // namespace

bool reports_trouble(std::string_view line) {
  if (const size_t stamp_end = line.find("] "); line.starts_with('[') && stamp_end != std::string_view::npos) {
    line.remove_prefix(stamp_end + 2);
  }
  // Further into a line, "WARNING:" is advice about the CPU's flaws.
  if (line.starts_with("WARNING:")) return true;
  for (const char* sign : {"BUG:", "kernel BUG at", "Oops", "general protection fault", "divide error:",
                           "invalid opcode:", "Kernel panic", "detected stall", "blocked for more than"}) {
    if (contains(line, sign)) return true;
  }
  return false;
}

std::string ConsoleWatcher::feed(std::string_view bytes) {
  std::string shown;
  for (const char character : bytes) {
    if (character != '\r') unfinished_line_ += character;
    if (character != '\n') continue;
    saw_trouble_ = saw_trouble_ || reports_trouble(unfinished_line_);
    if (saw_trouble_) {
      shown += unfinished_line_;
    } else {
      held_back_.push_back(unfinished_line_);
      if (held_back_.size() > max_lines_held_back) held_back_.pop_front();
    }
    unfinished_line_.clear();
  }
  return shown;
}

std::string ConsoleWatcher::last_lines() const {
  return join({held_back_.begin(), held_back_.end()}, "");
}

}  // namespace spile::vm
