#include "staprun/reporter.hpp"

#include <fmt/core.h>
#include <syslog.h>

#include "abi/control.h"
#include "base/files.hpp"
#include "base/message_record.hpp"

namespace spile::staprun {
namespace {

/// A script that warns in ever new words must not grow staprun without end.
constexpr size_t max_remembered_warnings = 10000;
constexpr int red = 31;
constexpr int yellow = 33;

}  // namespace

void Reporter::send_to_system_log() {
  openlog("staprun", LOG_PID, LOG_DAEMON);
  uses_system_log_ = true;
}

void Reporter::relay(std::string_view text) {
  if (text.starts_with(STP_ERROR_PREFIX)) saw_error_ = true;
  if (!text.starts_with(STP_WARNING_PREFIX) || should_show_warning(text)) show_and_keep(text);
}

void Reporter::warning(const std::string& text) {
  relay(STP_WARNING_PREFIX + text);
}

void Reporter::error(const std::string& text) {
  relay(STP_ERROR_PREFIX + text);
}

void Reporter::error(const Error& error) {
  saw_error_ = true;
  show_and_keep(render(error.diagnostic(), "ERROR", false));
}

void Reporter::progress(const std::string& text) const {
  if (verbosity_ > 0) show("staprun: " + text);
}

bool Reporter::should_show_warning(std::string_view text) {
  if (hide_warnings_) return false;
  if (verbosity_ > 0) return true;
  if (shown_warnings_.size() >= max_remembered_warnings) return !shown_warnings_.contains(std::string(text));
  return shown_warnings_.emplace(text).second;
}

void Reporter::show_and_keep(std::string_view text) {
  show(text);
  if (keeps_records_) records_ += message_record(text);
}

void Reporter::show(std::string_view text) const {
  const bool is_error = text.starts_with(STP_ERROR_PREFIX);
  std::string line = std::string(text) + (text.ends_with('\n') ? "" : "\n");
  if (uses_system_log_) {
    syslog(is_error ? LOG_ERR : LOG_WARNING, "%s", line.c_str());
    return;
  }
  if (uses_colour_ && (is_error || text.starts_with(STP_WARNING_PREFIX))) {
    const size_t label = line.find(' ');
    line = fmt::format("\033[1;{}m{}\033[0m{}", is_error ? red : yellow, line.substr(0, label), line.substr(label));
  }
  write_all(descriptor_, line);
}

}  // namespace spile::staprun
