#include "report/converter.hpp"

#include <fmt/core.h>

#include <charconv>
#include <utility>

#include "abi/records.h"
#include "report/ctf_writer.hpp"
#include "report/json_writer.hpp"

namespace spile::report {

struct Converter::Host {
  explicit Host(std::unique_ptr<RecordWriter> chosen) : writer(std::move(chosen)), reader(*writer) {}

  std::unique_ptr<RecordWriter> writer;
  RecordReader reader;
};

Converter::Converter(const Settings& settings) : has_prefixes_(!settings.hosts.empty()) {
  if (settings.trace_folder) {
    prepare_trace_folder(*settings.trace_folder);
  } else {
    output_ = json_header();
    translator_ = std::make_unique<Host>(std::make_unique<JsonWriter>(output_, std::nullopt));
  }
  for (size_t i = 0; i < std::max<size_t>(settings.hosts.size(), 1); i++) {
    const auto name = has_prefixes_ ? std::optional(settings.hosts[i]) : std::nullopt;
    std::unique_ptr<RecordWriter> writer;
    if (const std::optional<std::string>& folder = settings.trace_folder) {
      writer = std::make_unique<CtfWriter>(settings.hosts.size() > 1 ? host_trace_folder(*folder, i) : *folder, name,
                                           output_, settings.shows_host_numbers ? fmt::format("{}: ", i) : "");
    } else {
      writer = std::make_unique<JsonWriter>(output_, name);
    }
    hosts_.push_back(std::make_unique<Host>(std::move(writer)));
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

std::string Converter::take_output() {
  return std::exchange(output_, {});
}

}  // namespace spile::report
