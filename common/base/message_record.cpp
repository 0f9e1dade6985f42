#include "base/message_record.hpp"

#include <fmt/core.h>

#include "abi/records.h"
#include "base/text.hpp"

namespace spile {
namespace {

std::string record_of(char kind, std::string_view text) {
  const std::string escaped = replace_all(replace_all(replace_all(text, "\\", "\\\\"), "\t", "\\t"), "\n", "\\n");
  return fmt::format("{}0 {}\t\"{}\n", STP_MARK_WHOLE, kind, escaped);
}

}  // namespace

std::string message_record(std::string_view text) {
  return record_of(STP_RECORD_MESSAGE, text);
}

std::string text_record(std::string_view text) {
  return record_of(STP_RECORD_TEXT, text);
}

bool is_message_record(std::string_view line) {
  return line.starts_with(fmt::format("{}0 {}\t", STP_MARK_WHOLE, static_cast<char>(STP_RECORD_MESSAGE)));
}

}  // namespace spile
