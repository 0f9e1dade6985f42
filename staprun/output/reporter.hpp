// Messages to the user, from the script and from staprun itself.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <unordered_set>
#include <utility>

#include "base/diagnostics.hpp"
#include "base/output_stream.hpp"

namespace spile::staprun {

class Reporter {
 public:
  Reporter(int descriptor, int verbosity, bool hide_warnings)
      : stream_(std::in_place, descriptor, "standard error"), verbosity_(verbosity), hide_warnings_(hide_warnings) {}

  void use_colour(bool is_on) { uses_colour_ = is_on; }
  /// From now on, each warning and error is also kept as a typed record, until it is taken.
  void keep_records() { keeps_records_ = true; }
  /// Those of warnings that stap has shown already.
  void add_records(std::string_view records) { records_ += records; }
  std::string take_records() { return std::exchange(records_, {}); }
  /// See OutputStream::watch.
  void watch(int descriptor, std::function<bool()> on_ready);
  /// If it does not, messages that standard error has no room for are held back until a flush() that finds some.
  void set_waiting(bool waits) { waits_ = waits; }
  /// To wait on for writing; -1 if nothing is held back.
  int stalled_descriptor() const { return stream_ && !unwritten_.empty() ? stream_->descriptor() : -1; }
  void flush();
  /// For a daemon.
  void send_to_system_log();

  /// The text of an OOB_DATA message, with its own prefix.
  void relay(std::string_view text);
  void warning(const std::string& text);
  void error(const std::string& text);
  void error(const Error& error);
  void notice(const std::string& text) { show(text); }
  /// Shown with -v.
  void progress(const std::string& text);
  bool saw_error() const { return saw_error_; }

 private:
  bool should_show_warning(std::string_view text);
  void show_and_keep(std::string_view text);
  void show(std::string_view text);

  std::optional<OutputStream> stream_;  ///< Nothing once messages go to the system log.
  int verbosity_;
  bool hide_warnings_;
  bool uses_colour_ = false;
  bool saw_error_ = false;
  bool keeps_records_ = false;
  bool waits_ = true;
  bool is_flushing_ = false;
  std::string unwritten_;
  size_t dropped_messages_ = 0;
  std::string records_;
  std::unordered_set<std::string> shown_warnings_;
};

}  // namespace spile::staprun
