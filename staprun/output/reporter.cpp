#include "staprun/output/reporter.hpp"

#include <fmt/core.h>
#include <syslog.h>

#include "abi/control.h"
#include "base/files.hpp"
#include "base/message_record.hpp"
#include "base/text.hpp"

namespace spile::staprun {
namespace {

/// A script that warns in ever new words must not grow staprun without end.
constexpr size_t max_remembered_warnings = 10000;
constexpr size_t max_unwritten_bytes = size_t{1} << 20;

}  // namespace

void Reporter::watch(int descriptor, std::function<bool()> on_ready) {
  if (stream_) stream_->watch(descriptor, std::move(on_ready));
}

/// A wait may handle a signal, which may have more to say.
void Reporter::flush() {
  if (std::exchange(is_flushing_, true)) return;
  while (stream_ && !unwritten_.empty()) {
    const std::string text = std::exchange(unwritten_, {});
    std::string_view rest = text;
    if (stream_->try_write(rest, waits_) && !rest.empty()) {
      unwritten_.insert(0, rest);
      break;
    }
    if (const size_t count = std::exchange(dropped_messages_, 0); count != 0) {
      unwritten_ += fmt::format(STP_WARNING_PREFIX "dropped {} while standard error was not being read\n",
                                count_of(count, "message"));
    }
  }
  is_flushing_ = false;
}

void Reporter::send_to_system_log() {
  openlog("staprun", LOG_PID, LOG_DAEMON);
  stream_.reset();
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

void Reporter::progress(const std::string& text) {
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

void Reporter::show(std::string_view text) {
  const bool is_error = text.starts_with(STP_ERROR_PREFIX);
  std::string line = std::string(text) + (text.ends_with('\n') ? "" : "\n");
  if (!stream_) {
    syslog(is_error ? LOG_ERR : LOG_WARNING, "%s", line.c_str());
    return;
  }
  if (uses_colour_ && (is_error || text.starts_with(STP_WARNING_PREFIX))) {
    const size_t label = line.find(' ');
    line = paint(line.substr(0, label), is_error ? "error" : "warning", true) + line.substr(label);
  }
  if (unwritten_.size() < max_unwritten_bytes) {
    unwritten_ += line;
  } else {
    dropped_messages_++;
  }
  flush();
}

}  // namespace spile::staprun
