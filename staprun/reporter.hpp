// Messages to the user, from the script and from staprun itself.
#pragma once

#include <string>
#include <string_view>
#include <unordered_set>
#include <utility>

#include "base/diagnostics.hpp"

namespace spile::staprun {

class Reporter {
 public:
  Reporter(int descriptor, int verbosity, bool hide_warnings)
      : descriptor_(descriptor), verbosity_(verbosity), hide_warnings_(hide_warnings) {}

  void use_colour(bool is_on) { uses_colour_ = is_on; }
  /// From now on, each warning and error is also kept as a typed record, until it is taken.
  void keep_records() { keeps_records_ = true; }
  std::string take_records() { return std::exchange(records_, {}); }
  /// For a daemon.
  void send_to_system_log();

  /// The text of an OOB_DATA message, with its own prefix.
  void relay(std::string_view text);
  void warning(const std::string& text);
  void error(const std::string& text);
  void error(const Error& error);
  void notice(const std::string& text) const { show(text); }
  /// Shown with -v.
  void progress(const std::string& text) const;
  bool saw_error() const { return saw_error_; }

 private:
  bool should_show_warning(std::string_view text);
  void show_and_keep(std::string_view text);
  void show(std::string_view text) const;

  int descriptor_;
  int verbosity_;
  bool hide_warnings_;
  bool uses_colour_ = false;
  bool uses_system_log_ = false;
  bool saw_error_ = false;
  bool keeps_records_ = false;
  std::string records_;
  std::unordered_set<std::string> shown_warnings_;
};

}  // namespace spile::staprun
