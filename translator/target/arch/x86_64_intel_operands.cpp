#include "target/arch/x86_64_intel_operands.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"

namespace spile::target {
namespace {

bool is_number(std::string_view text) {
  return parse_integer(text.substr(text.starts_with('-') ? 1 : 0)).has_value();
}

/// As "-20[rbp]" or "fs:[table+rax*8]".
std::string convert_address(std::string text) {
  const std::string segment = contains(text, "fs:") ? "%fs:" : contains(text, "gs:") ? "%gs:" : "";
  for (const auto& [from, to] : {std::pair{"fs:", ""}, {"gs:", ""}, {"[", "+"}, {"]", ""}, {"-", "+-"}})
    text = replace_all(text, from, to);
  std::vector<std::string> sum;
  std::string base;
  std::string index;
  for (const std::string& term : split(text, "+")) {
    std::vector<std::string> factors = split(term, "*");
    if (factors.size() == 2) {
      if (is_number(factors[0])) std::swap(factors[0], factors[1]);
      index = fmt::format(",%{},{}", factors[0], factors[1]);
    } else if (!is_register_name(term)) {
      sum.push_back(term);
    } else if (base.empty()) {
      base = "%" + term;
    } else {
      index = ",%" + term;
    }
  }
  const std::string registers = base.empty() && index.empty() ? "" : "(" + base + index + ")";
  return segment + join(sum, "+") + registers;
}

std::string convert(std::string text) {
  for (const char* mark : {"PTR", "ptr"}) {
    const size_t at = text.find(fmt::format(" {} ", mark));
    if (at != std::string::npos) return convert_address(replace_all(text.substr(at + 4), " ", ""));
  }
  for (const std::string_view mark : {"OFFSET FLAT:", "offset "}) {
    if (text.starts_with(mark)) return "$" + replace_all(text.substr(mark.size()), " ", "");
  }
  text = replace_all(text, " ", "");
  if (is_register_name(text)) return "%" + text;
  return is_number(text) ? "$" + text : convert_address(text);
}

}  // namespace

std::optional<std::vector<std::string>> operands_from_intel_syntax(std::string_view text) {
  if (text.find_first_of("%$(") != std::string_view::npos) return std::nullopt;
  // An operand has spaces in it, so only the size before the next one tells where it ends.
  std::vector<std::string> sizes;
  std::vector<std::string> operands;
  for (const std::string& word : split(text, " ")) {
    const size_t end = word.find_first_not_of("-0123456789f");
    if (end != std::string::npos && end > 0 && word[end] == '@') {
      sizes.push_back(word.substr(0, end + 1));
      operands.push_back(word.substr(end + 1));
    } else if (operands.empty()) {
      return std::nullopt;
    } else {
      operands.back() += " " + word;
    }
  }
  for (size_t i = 0; i < operands.size(); i++) operands[i] = sizes[i] + convert(operands[i]);
  return operands;
}

}  // namespace spile::target
