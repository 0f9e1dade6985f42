#include "staprun/output/converter.hpp"

#include <fmt/core.h>

#include <charconv>
#include <utility>

#include "abi/records.h"
#include "staprun/output/ctf_writer.hpp"
#include "staprun/output/json_writer.hpp"

namespace spile::staprun {

struct Converter::Host {
  explicit Host(std::unique_ptr<RecordWriter> chosen) : writer(std::move(chosen)), reader(*writer) {}

  std::unique_ptr<RecordWriter> writer;
  RecordReader reader;
};

Converter::Converter(const Settings& settings) : has_prefixes_(!settings.hosts.empty()) {
  if (settings.trace_folder) {
    prepare_trace_folder(*settings.trace_folder);
  } else {
    translator_ = std::make_unique<Host>(std::make_unique<JsonWriter>(output_, std::nullopt));
  }
  for (size_t i = 0; i < std::max<size_t>(settings.hosts.size(), 1); i++) {
    const auto name = has_prefixes_ ? std::optional(settings.hosts[i]) : std::nullopt;
    std::unique_ptr<RecordWriter> writer;
    if (const std::optional<std::string>& folder = settings.trace_folder) {
      auto trace = std::make_unique<CtfWriter>(host_trace_folder(*folder, i, settings.hosts.size()), name, output_,
                                               settings.shows_host_numbers ? fmt::format("{}: ", i) : "");
      traces_.push_back(trace.get());
      writer = std::move(trace);
    } else {
      writer = std::make_unique<JsonWriter>(output_, name);
    }
    hosts_.push_back(std::make_unique<Host>(std::move(writer)));
    if (settings.joins_late) hosts_.back()->reader.join_late(settings.counts_earlier_losses);
  }
}

Converter::~Converter() = default;

void Converter::feed(std::string_view bytes) {
  for (size_t newline = bytes.find('\n'); newline != std::string_view::npos; newline = bytes.find('\n')) {
    unfinished_line_ += bytes.substr(0, newline);
    if (!read_line(unfinished_line_)) unreadable_lines_++;
    unfinished_line_.clear();
    bytes.remove_prefix(newline + 1);
  }
  unfinished_line_ += bytes;
  for (const std::unique_ptr<Host>& host : hosts_) host->writer->flush();
}

bool Converter::read_line(std::string_view line) {
  size_t host = 0;
  if (has_prefixes_) {
    if (line.starts_with(STP_MARK_WHOLE)) return !translator_ || translator_->reader.read(line);
    const auto [end, problem] = std::from_chars(line.data(), line.data() + line.size(), host);
    line.remove_prefix(end - line.data());
    constexpr std::string_view separator = ": ";
    if (problem != std::errc() || host >= hosts_.size() || !line.starts_with(separator)) return false;
    line.remove_prefix(separator.size());
  }
  return hosts_[host]->reader.read(line);
}

void Converter::move_trace_to(const std::string& folder) {
  prepare_trace_folder(folder);
  for (size_t i = 0; i < traces_.size(); i++) traces_[i]->move_to(host_trace_folder(folder, i, traces_.size()));
}

uint64_t Converter::trace_bytes() const {
  uint64_t bytes = 0;
  for (const CtfWriter* trace : traces_) bytes += trace->bytes_written();
  return bytes;
}

std::string Converter::take_output() {
  return std::exchange(output_, {});
}

}  // namespace spile::staprun
