// What a script declares with @option and @argument.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "syntax/token.hpp"

namespace spile::syntax {

struct OptionType {
  const char* name;
  const char* placeholder;  ///< For its value in the usage; null if it takes none.
  const char* description;
  /// The tokens that stand for a value from the command line; nothing if it does not suit.
  std::optional<std::string> (*to_script)(const std::string& value);
};

struct ScriptOption {
  std::string name;
  Location where;
  const OptionType* type = nullptr;
  bool is_positional = false;
  std::optional<std::string> default_value;  ///< As a user would give it. With none, the user must.
  std::string help;

  /// "--time-limit" for time_limit.
  std::string flag() const;
};

/// Reads what follows `keyword`. `take` gives the next token, if there is one.
ScriptOption read_option(const Token& keyword, const std::function<std::optional<Token>()>& take);

}  // namespace spile::syntax
