#include "probes/code_pattern.hpp"

#include <fmt/core.h>

#include <charconv>

#include "base/diagnostics.hpp"
#include "base/text.hpp"

namespace spile::probes {
namespace {

constexpr uint32_t last_line = INT32_MAX;

Error bad_pattern(const std::string& text, const char* why) {
  return {"bad-pattern", fmt::format("{} {}", c_quote(text), why),
          "write NAME, NAME@FILE, NAME@FILE:LINES or NAME@FILE+LINES, where LINES is like 12, 12-15,20 or *"};
}

std::optional<uint32_t> parse_line(std::string_view digits) {
  uint32_t line = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), line);
  if (error != std::errc() || end != digits.data() + digits.size() || line > last_line) return std::nullopt;
  return line;
}

std::vector<LineRange> parse_lines(const std::string& list, const std::string& whole) {
  if (list == "*") return {{0, last_line}};
  std::vector<LineRange> ranges;
  for (const std::string& item : split(list, ",")) {
    const size_t dash = item.find('-');
    const std::optional<uint32_t> first = parse_line(item.substr(0, dash));
    const std::optional<uint32_t> last = dash == std::string::npos ? first : parse_line(item.substr(dash + 1));
    if (!first || !last || *last < *first)
      throw bad_pattern(whole, "has a line that is not a number or a rising range");
    ranges.push_back({*first, *last});
  }
  if (ranges.empty()) throw bad_pattern(whole, "has no line after its ':'");
  return ranges;
}

}  // namespace

CodePattern CodePattern::parse(const std::string& text) {
  const size_t at = text.find('@');
  CodePattern pattern{text.substr(0, at)};
  if (pattern.function.empty()) throw bad_pattern(text, "names no function; * stands for any");
  if (at == std::string::npos) return pattern;

  pattern.file = text.substr(at + 1);
  const size_t mark = pattern.file.find_last_of(":+");
  const std::string tail = mark == std::string::npos ? "" : pattern.file.substr(mark + 1);
  // Names of files and folders have these characters too, as in "c++/list".
  const bool is_numeric = !tail.empty() && tail.find_first_not_of("0123456789,-") == std::string::npos;
  const bool is_every_line = tail == "*" && !pattern.file.ends_with("++*");
  if (mark != std::string::npos &&
      (is_numeric || is_every_line || (pattern.file[mark] == ':' && tail.find_first_of("/.") == std::string::npos))) {
    pattern.is_relative = pattern.file[mark] == '+';
    pattern.lines = parse_lines(tail, text);
    pattern.file.resize(mark);
  }
  if (pattern.file.empty()) throw bad_pattern(text, "names no file after its '@'");
  return pattern;
}

std::vector<LineRange> CodePattern::lines_for(uint32_t function_line) const {
  std::vector<LineRange> ranges = lines;
  for (LineRange& range : ranges) {
    if (is_relative) range = {range.first + function_line, range.last + function_line};
  }
  return ranges;
}

std::string variant_suffix(const Request& request) {
  std::string suffix;
  for (const char* name : {"call", "inline", "exported", "return"}) {
    if (request.has(name)) suffix += fmt::format(".{}", name);
  }
  if (const std::optional<int64_t> limit = request.number("maxactive")) suffix += fmt::format(".maxactive({})", *limit);
  return suffix;
}

void add_code_patterns(PatternTree& tree, const std::string& prefix, const Resolver& resolver, bool has_max_active) {
  const auto add = [&](const std::string& rest) {
    tree.add(prefix + rest, resolver);
    if (has_max_active && rest.ends_with(".return")) tree.add(prefix + rest + ".maxactive(long)", resolver);
  };
  for (const char* variant : {"", ".call", ".return"}) {
    for (const char* function :
         {".function(string)", ".function(long)", ".function(string).exported", ".function(string).callee(string)",
          ".function(string).callees", ".function(string).callees(long)"}) {
      add(std::string(function) + variant);
    }
  }
  for (const char* rest : {".function(string).inline", ".function(string).label(string)", ".statement(string)",
                           ".statement(string).nearest", ".statement(long)"}) {
    add(rest);
  }
}

}  // namespace spile::probes
