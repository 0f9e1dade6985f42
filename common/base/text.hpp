// Small string helpers.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace spile {

/// Splits at any of `separators` and drops empty pieces.
std::vector<std::string> split(std::string_view text, std::string_view separators);
std::string join(const std::vector<std::string>& pieces, std::string_view separator);
/// Removes the first line from `text`, and returns it with its newline, if it has one.
std::string_view take_line(std::string_view& text);
std::string_view trim(std::string_view text);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);
bool contains(std::string_view text, std::string_view part);
/// Counts UTF-8 characters.
size_t count_characters(std::string_view text);
bool is_identifier(std::string_view text);

/// Shell wildcards, in which `*` also crosses slashes.
bool glob_match(const std::string& pattern, const char* text);
inline bool glob_match(const std::string& pattern, const std::string& text) {
  return glob_match(pattern, text.c_str());
}
bool has_wildcard(std::string_view pattern);

/// Orders "6.9" before "6.12". Negative, zero or positive, as strcmp.
int compare_versions(const std::string& left, const std::string& right);

/// Decimal, 0x hexadecimal or 0 octal, with an optional sign. Values above 2^63 wrap. The whole text must be used.
std::optional<int64_t> parse_integer(std::string_view text);
/// The same for a number that is not part of a program, where a leading 0 does not mean octal.
std::optional<int64_t> parse_decimal(std::string_view text);

/// A C string literal of plain ASCII that means exactly these bytes. Scripts read it the same way.
std::string c_quote(std::string_view text);
std::string shell_quote(std::string_view word);
std::string to_hex(std::string_view bytes);

/// "1 key", "2 keys"
std::string count_of(size_t count, std::string_view noun);

/// Collects the names closest to a misspelt one.
class NearNames {
 public:
  explicit NearNames(std::string wanted) : wanted_(std::move(wanted)) {}
  void consider(std::string_view name);
  /// "did you mean 'a' or 'b'?", or `otherwise` if nothing was close.
  std::string hint(const std::string& otherwise = {}) const;

 private:
  std::string wanted_;
  std::vector<std::pair<size_t, std::string>> best_;
};

}  // namespace spile
