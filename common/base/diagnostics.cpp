#include "base/diagnostics.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "base/files.hpp"
#include "base/text.hpp"

namespace spile {
namespace {

constexpr int max_errors = 25;
constexpr size_t max_bytes_around_caret = 100;
constexpr int max_expansions_shown = 8;

/// $SYSTEMTAP_COLORS reads "error=01;31:caret=01". If it is set, only the parts that it names are coloured.
std::string colour_of(std::string_view part) {
  const char* chosen = std::getenv("SYSTEMTAP_COLORS");
  for (const std::string& entry : split(chosen ? chosen : "error=1;31:warning=1;33:caret=1;32:hint=1;36", ":")) {
    const std::vector<std::string> sides = split(entry, "=");
    if (sides.size() != 2 || sides[1].find_first_not_of("0123456789;") != std::string::npos) return {};
    if (sides[0] == part) return sides[1];
  }
  return {};
}

/// Keeps the terminal safe from control characters, and one column to a character.
std::string printable(std::string_view text) {
  std::string result(text);
  for (char& character : result) {
    if (character == '\t') character = ' ';
    if (static_cast<unsigned char>(character) < ' ' || character == '\x7f') character = '?';
  }
  return result;
}

/// A message may quote a tool's output, so it keeps its lines.
std::string printable_lines(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const std::string_view line = take_line(text);
    result += line.ends_with('\n') ? printable(line.substr(0, line.size() - 1)) + "\n" : printable(line);
  }
  return result;
}

std::string render_excerpt(const Location& where, bool colour) {
  const std::string_view line = where.file->line_text(where.line());
  const size_t caret = where.offset - where.file->start_of_line(where.line());
  const size_t first = caret > max_bytes_around_caret ? caret - max_bytes_around_caret : 0;
  const std::string before = (first ? "..." : "") + printable(line.substr(first, caret - first));
  const std::string_view after = line.substr(std::min(caret, line.size()), max_bytes_around_caret);
  const size_t width = std::max<size_t>(1, count_characters(after.substr(0, where.length)));
  const std::string_view token = after.substr(0, where.length);
  return fmt::format("        at: {}\n    source: {}{}{}{}\n            {}{}\n",
                     paint(where.describe(), "source", colour), before, paint(printable(token), "token", colour),
                     printable(after.substr(token.size())), caret + after.size() < line.size() ? "..." : "",
                     std::string(count_characters(before), ' '),
                     paint("^" + std::string(width - 1, '~'), "caret", colour));
}

std::string render_place(Location where, bool colour) {
  if (!where) return {};
  std::string text = render_excerpt(where, colour);
  for (int shown = 0; where.expansion; shown++) {
    const Expansion& expansion = *where.expansion;
    where = expansion.use;
    if (shown < max_expansions_shown || !where.expansion) {
      text += fmt::format("      note: in the expansion of {}\n{}", expansion.name, render_excerpt(where, colour));
    }
  }
  return text;
}

}  // namespace

std::string paint(std::string_view text, std::string_view part, bool colour) {
  const std::string code = colour ? colour_of(part) : "";
  return code.empty() ? std::string(text) : fmt::format("\033[{}m{}\033[0m", code, text);
}

Error::Error(std::string tag, std::string message, std::string hint)
    : diagnostic_{std::move(tag), std::move(message), {}, std::move(hint)} {}

Error::Error(std::string tag, std::string message, const Location& where, std::string hint)
    : diagnostic_{std::move(tag), std::move(message), where, std::move(hint)} {}

Diagnostic Error::at(const Location& where) const {
  Diagnostic placed = diagnostic_;
  if (!placed.where) placed.where = where;
  return placed;
}

Error system_error(const std::string& what, std::string hint) {
  const int number = errno;
  if (hint.empty() && (number == ENOSPC || number == EDQUOT)) hint = "free some space on that file system";
  return {"system", what + ": " + std::strerror(number), std::move(hint)};
}

std::string render(const Diagnostic& diagnostic, const std::string& label, bool colour) {
  std::string text = fmt::format("{} {} [{}]\n", paint(label + ":", label == "WARNING" ? "warning" : "error", colour),
                                 printable_lines(diagnostic.message), diagnostic.tag);
  text += render_place(diagnostic.where, colour);
  for (const Note& note : diagnostic.notes) {
    text += fmt::format("      note: {}\n{}", printable_lines(note.message), render_place(note.where, colour));
  }
  if (!diagnostic.hint.empty())
    text += fmt::format("      {} {}\n", paint("hint:", "hint", colour), printable_lines(diagnostic.hint));
  return text;
}

void print_error(const Error& error) {
  write_all(STDERR_FILENO, render(error.diagnostic(), "ERROR", false));
}

bool errors_take_colour() {
  return isatty(STDERR_FILENO) != 0 && environment_variable("TERM") != "dumb" &&
         environment_variable("NO_COLOR").empty();
}

bool Diagnostics::is_new(const Diagnostic& diagnostic) {
  // A wildcard repeats one mistake at every site, in slightly different words.
  const Location outermost = diagnostic.where.outermost();
  const std::string identity = diagnostic.where
                                   ? fmt::format("{} {} {} {}", diagnostic.where.file->name(), diagnostic.where.offset,
                                                 outermost.file->name(), outermost.offset)
                                   : diagnostic.message;
  return seen_.insert(diagnostic.tag + identity + diagnostic.subject).second;
}

void Diagnostics::error(const Diagnostic& diagnostic) {
  if (!is_new(diagnostic)) return;
  if (++errors_ > max_errors) throw TooManyErrors();
  sink_(diagnostic, true);
}

void Diagnostics::warning(const Diagnostic& diagnostic) {
  if (warnings_ == WarningMode::hide || !is_new(diagnostic)) return;
  warned_ = true;
  sink_(diagnostic, false);
}

}  // namespace spile
