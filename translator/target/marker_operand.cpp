#include "target/marker_operand.hpp"

#include <fmt/core.h>

#include <cctype>

#include "base/text.hpp"

namespace spile::target {

std::vector<std::string> split_outside_brackets(std::string_view operands) {
  std::string packed;
  bool is_in_brackets = false;
  for (const char c : operands) {
    if (c == '(' || c == '[') is_in_brackets = true;
    if (c == ')' || c == ']') is_in_brackets = false;
    if (c != ' ' || !is_in_brackets) packed += c;
  }
  return split(packed, " ");
}

OperandReader::OperandReader(std::string_view text, unsigned word_bytes) : whole_(text), rest_(text) {
  operand_.size = static_cast<int>(word_bytes);
  parse_size();
}

Error OperandReader::refusal(const std::string& why) const {
  return {"bad-marker-operand", fmt::format("cannot read the marker operand '{}': {}", whole_, why),
          "rebuild the program with -DSTAP_SDT_ARG_CONSTRAINT=nr, which keeps operands in general registers"};
}

bool OperandReader::take(std::string_view text) {
  if (!rest_.starts_with(text)) return false;
  rest_.remove_prefix(text.size());
  return true;
}

std::string_view OperandReader::take_word() {
  size_t length = 0;
  const auto is_word = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '.' || c >= 0x80; };
  while (length < rest_.size() && is_word(rest_[length])) length++;
  const std::string_view word = rest_.substr(0, length);
  rest_.remove_prefix(length);
  return word;
}

void OperandReader::parse_size() {
  const size_t end = rest_.find('@');
  if (end == std::string_view::npos || rest_.find_first_not_of("-0123456789f") != end) return;
  std::string_view size = rest_.substr(0, end);
  rest_.remove_prefix(end + 1);
  operand_.is_signed = size.starts_with('-');
  operand_.is_floating = size.ends_with('f');
  if (operand_.is_signed) size.remove_prefix(1);
  if (operand_.is_floating) size.remove_suffix(1);
  if (size != "1" && size != "2" && size != "4" && size != "8") throw refusal("its size is not 1, 2, 4 or 8");
  operand_.size = size[0] - '0';
}

std::string_view OperandReader::parse_sum() {
  std::string_view suffix;
  bool is_negative = take("-");
  do {
    const std::string_view word = take_word();
    if (word.empty()) throw refusal("a number or a symbol is missing");
    if (const std::optional<int64_t> number = parse_integer(word)) {
      const auto term = static_cast<uint64_t>(*number);
      operand_.offset = static_cast<int64_t>(static_cast<uint64_t>(operand_.offset) + (is_negative ? -term : term));
    } else if (is_negative || !operand_.symbol.empty() || std::isdigit(static_cast<unsigned char>(word[0])) != 0) {
      throw refusal(fmt::format("'{}' cannot be added to an address", word));
    } else {
      operand_.symbol = word;
      if (take("@")) suffix = take_word();
    }
    is_negative = take("+-") || take("-");
  } while (is_negative || take("+"));
  return suffix;
}

MarkerOperand OperandReader::finish() const {
  if (!rest_.empty()) throw refusal(fmt::format("'{}' is not understood", rest_));
  return operand_;
}

}  // namespace spile::target
