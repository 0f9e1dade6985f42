#include "base/message_record.hpp"

#include <fmt/core.h>

#include "abi/records.h"
#include "base/text.hpp"

namespace spile {
namespace {

std::string string_value(std::string_view text) {
  return "\t\"" + replace_all(replace_all(replace_all(text, "\\", "\\\\"), "\t", "\\t"), "\n", "\\n");
}

std::string record_of(char kind, const std::string& values) {
  return fmt::format("{}0 {}{}\n", STP_MARK_WHOLE, kind, values);
}

}  // namespace

std::string message_record(std::string_view text) {
  return record_of(STP_RECORD_MESSAGE, string_value(text));
}

std::string stack_record(std::string_view label, std::string_view frames, std::string_view unit, int64_t count) {
  return record_of(STP_RECORD_STACK, fmt::format("{}{}{}\t{:x}", string_value(label), string_value(frames),
                                                 string_value(unit), static_cast<uint64_t>(count)));
}

bool is_message_record(std::string_view line) {
  return line.starts_with(fmt::format("{}0 {}\t", STP_MARK_WHOLE, static_cast<char>(STP_RECORD_MESSAGE)));
}

}  // namespace spile
