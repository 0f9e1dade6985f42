#include "staprun/output/record_sink.hpp"

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "base/message_record.hpp"
#include "base/text.hpp"

namespace spile::staprun {
namespace {

/// A trace may pass its size by what this many bytes of records become.
constexpr size_t slice_bytes = size_t{64} * 1024;

/// Messages come from stap and staprun too, so only another record shows that a script has started.
bool has_record_of_script(std::string_view records) {
  while (!records.empty()) {
    const std::string_view line = take_line(records);
    if (line.ends_with('\n') && !is_message_record(line)) return true;
  }
  return false;
}

}  // namespace

RecordSink::RecordSink(const OutputPlan& plan)
    : settings_{.hosts = plan.hosts,
                .shows_host_numbers = plan.shows_host_numbers,
                .joins_late = plan.joins_late,
                .counts_earlier_losses = plan.earlier == Earlier::replace} {}

void RecordSink::write(std::string_view bytes) {
  if (std::exchange(has_failed_, true)) return;
  if (converter_) {
    for (size_t done = 0; done < bytes.size(); done += slice_bytes) convert(bytes.substr(done, slice_bytes));
  } else if (has_record_of_script(early_ += bytes)) {
    open_and_catch_up();
  }
  has_failed_ = false;
}

void RecordSink::open_and_catch_up() {
  open(settings_);
  converter_.emplace(settings_);
  convert(std::exchange(early_, {}));
}

void RecordSink::finish() {
  if (has_failed_) return;
  if (!converter_ && !would_replace()) open_and_catch_up();
  if (!converter_ || converter_->unreadable_lines() == 0) return;
  throw Error("bad-record",
              fmt::format("the script's output had {} that staprun could not read",
                          count_of(converter_->unreadable_lines(), "line")),
              "run it with the staprun and the runtime that came with this stap");
}

}  // namespace spile::staprun
