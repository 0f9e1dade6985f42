// Finds a pattern of tokens around a message's place, and words the message anew, with the edits that mend the script.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/diagnostics.hpp"
#include "syntax/token.hpp"

namespace spile::syntax {

/// A way of writing that is right in some other language.
///
/// A pattern's elements are separated by spaces. Each is `a|b` for one token, with wildcards, or else one of:
///   NAME    a word that is no keyword        TYPE    a C type
///   VALUE   an operand, with its selectors   DOTTED  a $variable's members, of which some follow a '.'
///   KEYS    `[...]`, or nothing              LINE    the rest of a statement that has no parentheses
///   TEXT    any text within a line           LIST    any tokens whose brackets balance
///   ...     as LIST, but the message must not point into it
/// If an element starts with a backquote, the message must point at its first token.
///
/// In the other texts, #N is the text of the Nth element, #0 that of them all, and #!N the same after `change`.
struct Habit {
  enum class Scope { body, outside_bodies, start_of_item };

  std::string tags;  ///< Of the messages that it can explain.
  std::string pattern;
  std::optional<std::string> replacement;
  std::string message;  ///< If empty, the old one stays.
  std::string hint;     ///< Likewise.
  std::string (*change)(std::string_view) = nullptr;
  std::string declaration;  ///< To add at the top of the script.
  /// So many of the first elements are a name, whose other uses become `new_name`: in the whole script if there is a
  /// declaration, and otherwise in the same definition.
  size_t name_elements = 0;
  std::string new_name;
  Scope scope = Scope::body;
  bool yields_to_spelling = false;  ///< A hint that offers a near name is the better one.
};

/// A message on its way to the user.
struct Report {
  Diagnostic diagnostic;
  bool is_error = false;
  bool is_reworded = false;
  std::vector<Location> extents;  ///< What the mistake covers. Other messages about these only follow from it.
};

class Rewriter {
 public:
  /// Returns whether the habit explains the report, and if so changes the report.
  bool apply(const Habit& habit, Report& report);

  struct Script {
    std::vector<Token> tokens;
    std::vector<int> depths;  ///< How many braces are open before each token.
  };

 private:
  const Script& script_of(const SourceFile& file);

  std::map<const SourceFile*, Script> scripts_;
};

/// `text` without the C types in it.
std::string without_types(std::string_view text);

}  // namespace spile::syntax
