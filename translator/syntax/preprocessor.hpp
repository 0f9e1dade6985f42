// Macros, conditionals and script arguments: tokens in, tokens out.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "syntax/script_option.hpp"

namespace spile::syntax {

struct Macro {
  Location where;
  std::vector<std::string> parameters;  ///< With their @.
  std::vector<Token> body;
  bool has_parentheses = false;
};

/// By name, with the @.
using Macros = std::unordered_map<std::string, Macro>;

/// What a script can ask about its surroundings. The functions are called only if it does ask.
struct Environment {
  std::vector<std::string> arguments;
  /// For the main script alone: the tokens of its options, by name. One that is not here stands for a dummy.
  std::optional<std::map<std::string, std::string>> option_values;
  std::string architecture = "x86_64";
  std::string runtime = "kernel";
  std::string privilege = "stapdev";
  std::string language_level;
  bool guru_mode = false;
  std::function<std::string()> kernel_release = [] { return std::string(); };
  std::function<std::string(const std::string&, const Location&)> kernel_config =
      [](const std::string&, const Location&) { return std::string(); };
  std::function<const Macro*(const std::string&)> library_macro = [](const std::string&) { return nullptr; };
};

struct Preprocessed {
  std::vector<Token> tokens;
  Macros macros;
  std::vector<ScriptOption> options;
  /// The N of each $N and @N that was used; 0 stands for $# and @#.
  std::vector<size_t> used_arguments;
};

/// Throws at the first error.
Preprocessed preprocess(const SourceFile& file, const Environment& environment, Sources& sources);

/// Whether `name` is one of the language's own @words.
bool is_builtin_operator(std::string_view name);
const std::vector<std::string_view>& builtin_operators();

}  // namespace spile::syntax
