#include "staprun/output/json_writer.hpp"

#include <fmt/format.h>

#include <array>

#include "abi/control.h"
#include "base/text.hpp"
#include "staprun/output/utf8.hpp"

namespace spile::staprun {
namespace {

void put_string(std::string& output, std::string_view bytes) {
  output += '"';
  for (const char byte : valid_utf8(bytes)) {
    switch (byte) {
      case '"': output += "\\\""; break;
      case '\\': output += "\\\\"; break;
      case '\n': output += "\\n"; break;
      case '\t': output += "\\t"; break;
      default:
        if (static_cast<unsigned char>(byte) < ' ' || byte == '\x7f') {
          output += fmt::format("\\u{:04x}", static_cast<int>(byte));
        } else {
          output += byte;
        }
    }
  }
  output += '"';
}

void put_number(std::string& output, int64_t number) {
  const fmt::format_int digits(number);
  output.append(digits.data(), digits.size());
}

void put_value(std::string& output, const Value& value) {
  if (value.is_string) {
    put_string(output, value.text);
  } else {
    put_number(output, value.number);
  }
}

/// Before a member or an item.
void separate(std::string& output) {
  if (output.back() != '{' && output.back() != '[') output += ',';
}

}  // namespace

std::string json_header() {
  return fmt::format("{{\"type\":\"header\",\"format\":\"spile-events\",\"version\":{}}}\n", stored_format_version);
}

JsonWriter::JsonWriter(std::string& output, const std::optional<std::string>& host) : output_(output), host_(host) {}

void JsonWriter::open(std::string_view type) {
  output_ += '{';
  add("type", type);
  if (host_) add("host", *host_);
}

void JsonWriter::open(std::string_view type, const Element& element) {
  open(type);
  add("name", element.name);
  add_key("keys");
  output_ += '[';
  for (const Value& key : element.keys) {
    separate(output_);
    put_value(output_, key);
  }
  output_ += ']';
}

/// Keys are identifiers, and need no escapes.
void JsonWriter::add_key(std::string_view key) {
  separate(output_);
  output_ += '"';
  output_ += key;
  output_ += "\":";
}

void JsonWriter::add(std::string_view key, int64_t number) {
  add_key(key);
  put_number(output_, number);
}

void JsonWriter::add(std::string_view key, std::string_view text) {
  add_key(key);
  put_string(output_, text);
}

/// Also in two parts, which stay exact in readers that hold numbers as doubles.
void JsonWriter::add_time(uint64_t time) {
  constexpr int64_t second = 1'000'000'000;
  const auto since_1970 = static_cast<int64_t>(time + clock_offset_);
  add("time", since_1970);
  add("seconds", since_1970 / second);
  add("nanoseconds", since_1970 % second);
}

void JsonWriter::start(const Start& start) {
  clock_offset_ = start.clock_offset;
  open("start");
  add_time(start.time);
  add("cpus", start.cpu_count);
  close();
}

void JsonWriter::event(const Event& event) {
  open("event");
  add("name", event.name);
  add_time(event.time);
  add("cpu", event.cpu);
  add("pid", event.pid);
  add("tid", event.tid);
  add("process", event.process);
  // As text, since many readers hold numbers as doubles.
  add("address", fmt::format("{:#x}", event.address));
  add_key("fields");
  output_ += '{';
  for (size_t i = 0; i < event.fields.size(); i += 2) {
    add_key(event.fields[i].text);
    put_value(output_, event.fields[i + 1]);
  }
  output_ += '}';
  close();
}

void JsonWriter::lost(uint32_t cpu, uint64_t count, uint64_t time) {
  lost_ += count;
  open("lost");
  add_time(time);
  add("cpu", cpu);
  add("count", static_cast<int64_t>(count));
  close();
}

void JsonWriter::write_text(std::string_view type, std::string_view text) {
  open(type);
  add("text", text);
  close();
}

void JsonWriter::text(uint32_t cpu, std::string_view text) {
  std::string& held = unfinished_characters_[cpu];
  held += text;
  std::string_view ready(held.data(), held.size() - unfinished_utf8(held));
  const size_t ready_bytes = ready.size();
  while (!ready.empty()) write_text("text", take_line(ready));
  held.erase(0, ready_bytes);
}

void JsonWriter::message(std::string_view text) {
  const bool is_error = text.starts_with(STP_ERROR_PREFIX);
  const std::string_view prefix = is_error ? STP_ERROR_PREFIX : STP_WARNING_PREFIX;
  if (text.starts_with(prefix)) text.remove_prefix(prefix.size());
  if (text.ends_with('\n')) text.remove_suffix(1);
  write_text(is_error ? "error" : "warning", text);
}

void JsonWriter::global(const Element& element, Values value) {
  open("global", element);
  add_key("value");
  if (value.size() == 1) {
    put_value(output_, value[0]);
  } else {
    constexpr std::array statistics{"count", "min", "max", "sum", "avg"};
    const size_t known = value[0].number == 0 ? 1 : statistics.size();
    output_ += '{';
    for (size_t i = 0; i < known; i++) add(statistics[i], value[i].number);
    output_ += '}';
  }
  close();
}

void JsonWriter::histogram(const Element& element, int64_t step, Values buckets) {
  open("histogram", element);
  add("scale", step == 0 ? "log" : "linear");
  add_key("buckets");
  output_ += '[';
  for (size_t i = 0; i < buckets.size(); i += 3) {
    separate(output_);
    output_ += '{';
    if (buckets[i].number != INT64_MIN) add("min", buckets[i].number);
    if (buckets[i + 1].number != INT64_MAX) add("max", buckets[i + 1].number);
    add("count", buckets[i + 2].number);
    output_ += '}';
  }
  output_ += ']';
  close();
}

void JsonWriter::end(uint64_t time) {
  for (const auto& [cpu, held] : unfinished_characters_) {
    if (!held.empty()) write_text("text", held);
  }
  unfinished_characters_.clear();
  open("end");
  add_time(time);
  add("lost", static_cast<int64_t>(lost_));
  close();
}

}  // namespace spile::staprun
