#include "staprun/output/records.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "base/diagnostics.hpp"
#include "base/text.hpp"

namespace spile::staprun {
namespace {

constexpr uint64_t max_cpus = 1 << 16;
constexpr size_t statistic_count = 5;
constexpr size_t values_per_bucket = 3;

bool parse_hex(std::string_view text, uint64_t& value) {
  const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), value, 16);
  return problem == std::errc() && end == text.data() + text.size();
}

/// In place.
std::string_view unescape(char* start, const char* end) {
  char* to = start;
  for (const char* from = start; from < end; from++) {
    const bool is_escape = *from == '\\' && from + 1 < end;
    if (is_escape) from++;
    char byte = *from;
    if (is_escape && byte == 't') byte = '\t';
    if (is_escape && byte == 'n') byte = '\n';
    *to++ = byte;
  }
  return {start, to};
}

bool are_numbers(Values values) {
  return std::none_of(values.begin(), values.end(), [](const Value& value) { return value.is_string; });
}

bool are_fields(Values fields) {
  if (fields.size() % 2 != 0) return false;
  for (size_t i = 0; i < fields.size(); i += 2) {
    if (!is_identifier(fields[i].text)) return false;
    for (size_t earlier = 0; earlier < i; earlier += 2) {
      if (fields[earlier].text == fields[i].text) return false;
    }
  }
  return true;
}

}  // namespace

std::string start_record(const stp_records_start_message& start) {
  return fmt::format("{}0 {}\t{:x}\t{:x}\t{:x}\t{:x}\n", STP_MARK_WHOLE, static_cast<char>(STP_RECORD_START),
                     STP_RECORDS_VERSION, start.time, start.since_1970, start.cpu_count);
}

bool RecordReader::read(std::string_view line) {
  const size_t space = line.find(' ');
  uint64_t cpu = 0;
  if (space == std::string_view::npos || space == 0 || !parse_hex(line.substr(1, space - 1), cpu) || cpu >= max_cpus)
    return false;
  const std::string_view piece = line.substr(space + 1);
  if (line[0] == STP_MARK_FIRST) {
    unfinished_[cpu] = piece;
    return true;
  }
  if (line[0] == STP_MARK_WHOLE) {
    record_ = piece;
  } else {
    const auto earlier = unfinished_.find(cpu);
    if (line[0] != STP_MARK_MIDDLE && line[0] != STP_MARK_LAST) return false;
    if (earlier == unfinished_.end()) return joins_late_;
    earlier->second += piece;
    if (line[0] == STP_MARK_MIDDLE) return true;
    record_ = std::move(earlier->second);
    unfinished_.erase(earlier);
  }
  return !record_.empty() && parse_values(record_) && dispatch(record_[0], cpu);
}

bool RecordReader::parse_values(std::string& record) {
  values_.clear();
  char* const end = record.data() + record.size();
  for (char* at = record.data() + 1; at != end;) {
    if (*at++ != '\t') return false;
    char* const stop = std::find(at, end, '\t');
    uint64_t number = 0;
    if (at != stop && *at == '"') {
      values_.push_back({.is_string = true, .text = unescape(at + 1, stop)});
    } else if (parse_hex({at, stop}, number)) {
      values_.push_back({.number = static_cast<int64_t>(number)});
    } else {
      return false;
    }
    at = stop;
  }
  return true;
}

/// Whether the values start with these: 'n' for a number, 's' for a string.
bool RecordReader::has_shape(std::string_view shape) const {
  return values_.size() >= shape.size() &&
         std::equal(shape.begin(), shape.end(), values_.begin(),
                    [](char kind, const Value& value) { return value.is_string == (kind == 's'); });
}

bool RecordReader::dispatch(char kind, uint32_t cpu) {
  if (kind == STP_RECORD_MESSAGE && has_shape("s")) {
    writer_.message(values_[0].text);
    return true;
  }
  if (lost_.empty()) return kind == STP_RECORD_START && read_start();
  switch (kind) {
    case STP_RECORD_START: return joins_late_;
    case STP_RECORD_EVENT: return read_event(cpu);
    case STP_RECORD_STACK: return read_stack();
    case STP_RECORD_GLOBAL:
    case STP_RECORD_HISTOGRAM: return read_report(kind);
    case STP_RECORD_LOST: return has_shape("nnn") && note_lost(values_[0].number, values_[1].number, values_[2].number);
    case STP_RECORD_TEXT:
      if (has_shape("s")) writer_.text(cpu, values_[0].text);
      return has_shape("s");
    case STP_RECORD_END:
      if (has_shape("n")) writer_.end(values_[0].number);
      return has_shape("n");
    default: return false;
  }
}

bool RecordReader::read_start() {
  if (has_shape("n") && values_[0].number != STP_RECORDS_VERSION) {
    throw Error("record-version",
                fmt::format("the script writes records of version {}, and this staprun reads version {}",
                            values_[0].number, STP_RECORDS_VERSION),
                "build it with the runtime that came with this staprun");
  }
  if (!has_shape("nnnn")) return false;
  const uint64_t time = values_[1].number;
  const uint64_t cpu_count = values_[3].number;
  if (cpu_count == 0 || cpu_count > max_cpus) return false;
  lost_.resize(cpu_count);
  time_on_first_cpu_ = time;
  writer_.start({time, static_cast<int64_t>(values_[2].number - time), static_cast<uint32_t>(cpu_count)});
  return true;
}

bool RecordReader::read_event(uint32_t cpu) {
  constexpr std::string_view head = "nnnnnss";
  if (!has_shape(head)) return false;
  const Event event{.name = values_[6].text,
                    .process = values_[5].text,
                    .time = static_cast<uint64_t>(values_[1].number),
                    .address = static_cast<uint64_t>(values_[4].number),
                    .cpu = cpu,
                    .pid = static_cast<int32_t>(values_[2].number),
                    .tid = static_cast<int32_t>(values_[3].number),
                    .fields = Values(values_).subspan(head.size())};
  if (event.name.empty() || !are_fields(event.fields) || !note_lost(cpu, values_[0].number, event.time)) return false;
  writer_.event(event);
  return true;
}

bool RecordReader::read_stack() {
  if (!has_shape("sssn")) return false;
  const auto field = [](std::string_view name) { return Value{.is_string = true, .text = name}; };
  const std::array fields{field("stack"), values_[1], field("count"), values_[3], field("unit"), values_[2]};
  writer_.event({.name = "stack", .process = values_[0].text, .time = time_on_first_cpu_, .fields = fields});
  return true;
}

bool RecordReader::read_report(char kind) {
  if (!has_shape("sn")) return false;
  const Values after_head = Values(values_).subspan(2);
  const auto key_count = static_cast<size_t>(values_[1].number);
  if (key_count >= after_head.size()) return false;
  const Element element{values_[0].text, after_head.first(key_count)};
  const Values rest = after_head.subspan(key_count);
  if (kind == STP_RECORD_GLOBAL) {
    if (rest.size() != 1 && (rest.size() != statistic_count || !are_numbers(rest))) return false;
    writer_.global(element, rest);
  } else {
    if (rest.size() % values_per_bucket != 1 || !are_numbers(rest)) return false;
    writer_.histogram(element, rest[0].number, rest.subspan(1));
  }
  return true;
}

bool RecordReader::note_lost(uint64_t cpu, uint64_t total, uint64_t time) {
  if (cpu >= lost_.size()) return false;
  const uint64_t counted = lost_[cpu].value_or(counts_earlier_losses_ ? 0 : total);
  if (total < counted) return false;
  if (total > counted) writer_.lost(cpu, total - counted, time);
  lost_[cpu] = total;
  if (cpu == 0) time_on_first_cpu_ = time;
  return true;
}

}  // namespace spile::staprun
