#include "base/text.hpp"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>
#include <charconv>
#include <cstring>

namespace spile {
namespace {

constexpr size_t max_suggestions = 4;
constexpr size_t max_compared_length = 200;

/// Edit distance in which swapping two neighbours is one edit.
size_t edit_distance(std::string_view left, std::string_view right) {
  std::vector<size_t> two_back(right.size() + 1);
  std::vector<size_t> previous(right.size() + 1);
  std::vector<size_t> row(right.size() + 1);
  for (size_t j = 0; j <= right.size(); j++) row[j] = j;
  for (size_t i = 1; i <= left.size(); i++) {
    two_back.swap(previous);
    previous.swap(row);
    row[0] = i;
    for (size_t j = 1; j <= right.size(); j++) {
      row[j] = std::min({previous[j] + 1, row[j - 1] + 1, previous[j - 1] + (left[i - 1] == right[j - 1] ? 0 : 1)});
      const bool swapped = i > 1 && j > 1 && left[i - 1] == right[j - 2] && left[i - 2] == right[j - 1];
      if (swapped) row[j] = std::min(row[j], two_back[j - 2] + 1);
    }
  }
  return row[right.size()];
}

bool is_word_character(unsigned char character) {
  return std::isalnum(character) != 0 || character == '_';
}

}  // namespace

std::vector<std::string> split(std::string_view text, std::string_view separators) {
  std::vector<std::string> pieces;
  for (size_t start = text.find_first_not_of(separators); start != std::string_view::npos;) {
    const size_t end = text.find_first_of(separators, start);
    pieces.emplace_back(text.substr(start, end - start));
    start = text.find_first_not_of(separators, end);
  }
  return pieces;
}

std::string join(const std::vector<std::string>& pieces, std::string_view separator) {
  std::string text;
  for (size_t i = 0; i < pieces.size(); i++) {
    if (i > 0) text += separator;
    text += pieces[i];
  }
  return text;
}

std::string_view take_line(std::string_view& text) {
  const size_t newline = text.find('\n');
  const std::string_view line = newline == std::string_view::npos ? text : text.substr(0, newline + 1);
  text.remove_prefix(line.size());
  return line;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  const size_t first = text.find_first_not_of(blanks);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (size_t found = text.find(from); found != std::string_view::npos; found = text.find(from)) {
    result.append(text.substr(0, found)).append(to);
    text.remove_prefix(found + from.size());
  }
  return result.append(text);
}

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

size_t count_characters(std::string_view text) {
  return std::count_if(text.begin(), text.end(), [](unsigned char byte) { return (byte & 0xc0) != 0x80; });
}

bool is_identifier(std::string_view text) {
  return !text.empty() && std::isdigit(static_cast<unsigned char>(text[0])) == 0 &&
         std::all_of(text.begin(), text.end(), is_word_character);
}

bool glob_match(const std::string& pattern, const char* text) {
  return pattern == "*" || fnmatch(pattern.c_str(), text, FNM_NOESCAPE) == 0;
}

bool has_wildcard(std::string_view pattern) {
  return pattern.find_first_of("*?[") != std::string_view::npos;
}

int compare_versions(const std::string& left, const std::string& right) {
  return strverscmp(left.c_str(), right.c_str());
}

std::optional<int64_t> parse_decimal(std::string_view text) {
  while (text.size() > 1 && text[0] == '0' && text[1] >= '0' && text[1] <= '9') text.remove_prefix(1);
  return parse_integer(text);
}

std::optional<int64_t> parse_integer(std::string_view text) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  int base = text.starts_with('0') ? 8 : 10;
  if (text.starts_with("0x") || text.starts_with("0X")) {
    base = 16;
    text.remove_prefix(2);
  }
  uint64_t value = 0;
  const char* end = text.data() + text.size();
  const auto [stop, problem] = std::from_chars(text.data(), end, value, base);
  if (problem != std::errc() || stop != end) return std::nullopt;
  return static_cast<int64_t>(negative ? 0 - value : value);
}

std::string c_quote(std::string_view text) {
  std::string quoted = "\"";
  for (const unsigned char byte : text) {
    const bool could_start_trigraph = byte == '?' && quoted.back() == '?';
    if (byte == '"' || byte == '\\') {
      quoted += {'\\', static_cast<char>(byte)};
    } else if (byte == '\n') {
      quoted += "\\n";
    } else if (byte == '\t') {
      quoted += "\\t";
    } else if (byte < ' ' || byte > '~' || could_start_trigraph) {
      quoted += fmt::format("\\{:03o}", byte);
    } else {
      quoted += static_cast<char>(byte);
    }
  }
  return quoted + '"';
}

std::string shell_quote(std::string_view word) {
  const auto is_plain = [](char character) {
    return is_word_character(character) || contains("+,-./:@", {&character, 1});
  };
  if (!word.empty() && std::all_of(word.begin(), word.end(), is_plain)) return std::string(word);
  return "'" + replace_all(word, "'", "'\\''") + "'";
}

std::string to_hex(std::string_view bytes) {
  std::string text;
  for (const unsigned char byte : bytes) text += fmt::format("{:02x}", byte);
  return text;
}

std::string count_of(size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

void NearNames::consider(std::string_view name) {
  const size_t allowed = wanted_.size() <= 4 ? 1 : std::min<size_t>(wanted_.size() / 3 + 1, 4);
  const size_t longer = std::max(name.size(), wanted_.size());
  if (name == wanted_ || longer > max_compared_length) return;
  if (longer - std::min(name.size(), wanted_.size()) > allowed) return;
  std::pair<size_t, std::string> candidate{edit_distance(wanted_, name), name};
  if (candidate.first > allowed || std::find(best_.begin(), best_.end(), candidate) != best_.end()) return;
  best_.insert(std::upper_bound(best_.begin(), best_.end(), candidate), candidate);
  if (best_.size() > max_suggestions) best_.pop_back();
}

std::string NearNames::hint(const std::string& otherwise) const {
  if (best_.empty()) return otherwise;
  std::vector<std::string> names;
  for (const auto& [distance, name] : best_) {
    if (distance <= best_.front().first + 1) names.push_back("'" + name + "'");
  }
  return "did you mean " + join(names, " or ") + "?";
}

}  // namespace spile
