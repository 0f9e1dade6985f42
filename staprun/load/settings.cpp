#include "staprun/load/settings.hpp"

#include <fmt/core.h>

#include <cctype>
#include <map>

#include "base/text.hpp"

namespace spile::staprun {
namespace {

/// The kernel ends a parameter at a space outside double quotes, and has no way to escape a quote.
bool is_one_word(std::string_view text) {
  constexpr unsigned char latin1_space = 0xa0;  // The kernel's isspace() knows it, and it occurs inside UTF-8.
  bool quoted = false;
  for (const unsigned char character : text) {
    if (character == '"') quoted = !quoted;
    if (!quoted && (std::isspace(character) != 0 || character == latin1_space)) return false;
  }
  return !quoted;
}

std::string as_parameter(const Setting& setting) {
  const std::string quoted = "\"" + setting.value + "\"";
  if (is_one_word(quoted)) return setting.name + "=" + quoted;
  if (is_one_word(setting.value) && !setting.value.starts_with('"')) return setting.name + "=" + setting.value;
  throw Error("bad-setting",
              fmt::format("the kernel cannot be given the double quotes in the value of '{}'", setting.name),
              "pass the text as a script argument (@1) instead");
}

}  // namespace

std::vector<Setting> checked_settings(const std::vector<Setting>& settings, const std::vector<std::string>& declared,
                                      Reporter& reporter) {
  std::map<std::string, std::string> types;
  for (const std::string& entry : declared) {
    const size_t colon = entry.find(':');
    types[entry.substr(0, colon)] = entry.substr(colon + 1);
  }
  std::vector<Setting> known;
  for (const Setting& setting : settings) {
    const auto type = types.find(setting.name);
    if (type == types.end()) {
      NearNames near(setting.name);
      for (const auto& entry : types) near.consider(entry.first);
      reporter.warning(fmt::format("the script has no scalar global '{}' to set; {}", setting.name,
                                   near.hint("the setting is ignored")));
      continue;
    }
    if (type->second == "long" && !parse_integer(setting.value)) {
      throw Error("bad-setting",
                  fmt::format("the global '{}' is a number, and '{}' is not", setting.name, setting.value),
                  "give a decimal, 0x hexadecimal or 0 octal integer");
    }
    known.push_back(setting);
  }
  return known;
}

std::string module_parameters(const std::vector<Setting>& settings, const std::vector<std::string>& declared,
                              Reporter& reporter) {
  std::vector<std::string> parameters;
  for (const Setting& setting : checked_settings(settings, declared, reporter))
    parameters.push_back(as_parameter(setting));
  return join(parameters, " ");
}

}  // namespace spile::staprun
