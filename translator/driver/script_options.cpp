#include "driver/script_options.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>

#include "base/text.hpp"

namespace spile::driver {
namespace {

using syntax::ScriptOption;

std::string shown_name(const ScriptOption& option) {
  return option.is_positional ? boost::to_upper_copy(option.name) : option.flag();
}

class Binder {
 public:
  explicit Binder(const library::Interface& script) : script_(script) {}

  library::Binding bind(const std::vector<std::string>& words) {
    bool options_are_over = false;
    for (size_t at = 0; at < words.size(); at++) {
      if (options_are_over || !words[at].starts_with("--")) {
        binding_.arguments.push_back(words[at]);
      } else if (words[at] == "--") {
        options_are_over = true;
      } else {
        take_option(words, at);
      }
    }
    take_arguments();
    for (const ScriptOption& option : script_.options) {
      if (binding_.option_values.contains(option.name)) continue;
      if (!option.default_value) throw Error("usage", shown_name(option) + " is missing", "give " + option.help);
      set(option, *option.default_value);
    }
    return std::move(binding_);
  }

 private:
  const ScriptOption& option_named(const std::string& flag) const {
    NearNames near(flag);
    for (const ScriptOption& option : script_.options) {
      if (option.flag() == flag) return option;
      near.consider(option.flag());
    }
    throw Error("usage", fmt::format("neither the script nor stap has an option '{}'", flag),
                near.hint(unknown_flag(flag).diagnostic().hint));
  }

  void take_option(const std::vector<std::string>& words, size_t& at) {
    const size_t equals = words[at].find('=');
    const ScriptOption& option = option_named(words[at].substr(0, equals));
    if (equals != std::string::npos) {
      set(option, words[at].substr(equals + 1));
    } else if (!option.type->placeholder) {
      set(option, "1");
    } else if (++at < words.size()) {
      set(option, words[at]);
    } else {
      throw Error("usage", option.flag() + " needs a value", fmt::format("give it {}", option.type->description));
    }
  }

  /// One that was given by name leaves its place to the next.
  void take_arguments() {
    size_t& taken = binding_.declared_arguments;
    for (const ScriptOption& option : script_.options) {
      if (option.is_positional && !binding_.option_values.contains(option.name) && taken < binding_.arguments.size())
        set(option, binding_.arguments[taken++]);
    }
    if (taken < binding_.arguments.size() && !script_.reads_arguments) {
      throw Error("usage", fmt::format("the script has no use for the argument {}", c_quote(binding_.arguments[taken])),
                  "leave it out, or put the name of an option before it");
    }
  }

  void set(const ScriptOption& option, const std::string& value) {
    const std::optional<std::string> tokens = option.type->to_script(value);
    if (!tokens) {
      throw Error("usage", fmt::format("{} does not suit {}", c_quote(value), shown_name(option)),
                  fmt::format("give it {}", option.type->description));
    }
    binding_.option_values[option.name] = *tokens;
  }

  const library::Interface& script_;
  library::Binding binding_;
};

std::string comment_at_top(std::string_view text) {
  if (text.starts_with("#!")) take_line(text);
  std::string comment;
  while (text.starts_with('#') || text.starts_with("//")) {
    std::string_view line = take_line(text);
    line.remove_prefix(std::min(line.find_first_not_of("#/"), line.size()));
    comment += line.substr(line.starts_with(' ') ? 1 : 0);
  }
  return comment;
}

std::string describe(const ScriptOption& option) {
  std::string head = option.is_positional ? shown_name(option) + ", " + option.flag() : option.flag();
  if (option.type->placeholder) head += fmt::format("={}", option.type->placeholder);
  const std::string usual = option.type->placeholder ? option.default_value.value_or("") : "";
  return fmt::format("  {:<26} {}{}\n", head, option.help, usual.empty() ? "" : fmt::format(" (default: {})", usual));
}

}  // namespace

library::Binding bind_options(const Options& options, const library::Interface& script, Diagnostics& diagnostics) {
  for (const ScriptOption& option : script.options) {
    if (option.is_positional || !is_taken_by_stap(option.flag())) continue;
    diagnostics.warning({"option-is-taken", fmt::format("stap takes {} for an option of its own", option.flag()),
                         option.where, "rename it, or give it after --"});
  }
  return Binder(script).bind(options.arguments);
}

std::string script_usage(const Options& options, const library::Interface& script) {
  std::string call = options.script_file ? shell_quote(*options.script_file) : "-e SCRIPT";
  if (options.example) call = "--example " + *options.example;
  std::string rows;
  for (const ScriptOption& option : script.options) {
    if (option.is_positional) call += option.default_value ? " [" + shown_name(option) + "]" : " " + shown_name(option);
    rows += describe(option);
  }
  const std::string comment = comment_at_top(script.source.text());
  return fmt::format("Usage: stap {} [OPTION...]\n\n{}{}{}{}", call, comment, comment.empty() ? "" : "\n", rows,
                     rows.empty() ? "" : "\n") +
         "stap's own options apply too, such as -c COMMAND, -x PID, -T SECONDS and --format=json.\n";
}

}  // namespace spile::driver
