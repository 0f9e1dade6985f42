#include "driver/settings.hpp"

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "base/files.hpp"
#include "base/shell_words.hpp"
#include "base/text.hpp"

namespace spile::driver {
namespace {

constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";

/// A line with nothing to expand is only split, so that `-DMAXACTION=(8*1024)` needs no quotes.
std::optional<std::vector<std::string>> words_of_line(const std::string& line) {
  const std::string code = line.substr(0, line.find('#'));
  return code.find_first_of("'\"\\$~") == std::string::npos ? split(code, " \t") : expand_words(line);
}

std::vector<std::string> words_of_rc_file(const std::string& path) {
  const std::string text = replace_all(replace_all(file_exists(path) ? read_file(path) : "", "\r\n", "\n"), "\r", "\n");
  std::string_view rest = text;
  if (rest.starts_with(byte_order_mark)) rest.remove_prefix(byte_order_mark.size());
  std::vector<std::string> words;
  for (int number = 1; !rest.empty(); number++) {
    const std::optional<std::vector<std::string>> more = words_of_line(std::string(trim(take_line(rest))));
    if (!more) {
      throw Error("usage", fmt::format("{}:{}: this line cannot be split into options", path, number),
                  "close its quotes, and quote any of | & ; < > ( ) { } and `");
    }
    words.insert(words.end(), more->begin(), more->end());
  }
  return words;
}

}  // namespace

std::string settings_directory() {
  const std::string chosen = environment_variable("SYSTEMTAP_DIR");
  return chosen.empty() ? environment_variable("HOME") + "/.systemtap" : chosen;
}

std::string cache_directory() {
  return settings_directory() + "/cache/spile";
}

std::vector<std::string> gather_words(std::vector<std::string> command_line) {
  // The kernel passes all the options of a #! line as one word, before the script's path.
  if (command_line.size() >= 2 && command_line[0].starts_with('-') && contains(command_line[0], " ") &&
      !is_directory(command_line[1])) {
    const std::optional<Blob> script = Blob::map(command_line[1]);
    const std::string_view first_line = script ? script->bytes().substr(0, script->bytes().find('\n')) : "";
    if (first_line.starts_with("#!") && contains(first_line, command_line[0])) {
      const std::vector<std::string> parts = split(command_line[0], " \t\r");
      command_line.erase(command_line.begin());
      command_line.insert(command_line.begin(), parts.begin(), parts.end());
    }
  }
  std::vector<std::string> words = words_of_rc_file(settings_directory() + "/rc");
  words.insert(words.end(), command_line.begin(), command_line.end());
  return words;
}

}  // namespace spile::driver
