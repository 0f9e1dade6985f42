// Errors and warnings as records, and how they are shown.
#pragma once

#include <exception>
#include <functional>
#include <string>
#include <unordered_set>
#include <vector>

#include "base/source.hpp"

namespace spile {

struct Note {
  std::string message;
  Location where;
};

/// Puts `text` in place of a range of the script, which may be empty.
struct Edit {
  Location where;
  std::string text;
};

struct Diagnostic {
  std::string tag;  ///< A stable name that tests and wrappers can match.
  std::string message;
  Location where;
  std::string hint;  ///< What to do about it.
  std::vector<Note> notes;
  std::string subject;  ///< Tells apart different mistakes that have one tag and one place.
  /// The hint as changes to the script, where it can be put so. An editor offers to make them.
  std::vector<Edit> fix;
  /// Where a name is unknown, those that could stand there. An editor completes from them.
  std::vector<std::string> choices;
};

/// Abandons the current unit of work. Whoever knows the place in the script fills it in.
class Error : public std::exception {
 public:
  explicit Error(Diagnostic diagnostic) : diagnostic_(std::move(diagnostic)) {}
  Error(std::string tag, std::string message, std::string hint = {});
  Error(std::string tag, std::string message, const Location& where, std::string hint = {});

  const char* what() const noexcept override { return diagnostic_.message.c_str(); }
  const Diagnostic& diagnostic() const { return diagnostic_; }
  /// The diagnostic, placed at `where` unless it has a place of its own.
  Diagnostic at(const Location& where) const;

 private:
  Diagnostic diagnostic_;
};

/// An Error for a failed system call: `what`, then the text of errno.
Error system_error(const std::string& what, std::string hint = {});

/// `label` is "parse error", "WARNING" and the like.
std::string render(const Diagnostic& diagnostic, const std::string& label, bool colour);
/// To standard error, without colour.
void print_error(const Error& error);
/// Whether standard error is a terminal on which the user has not turned colour off.
bool errors_take_colour();
/// `part` is "error", "warning" or another key of $SYSTEMTAP_COLORS.
std::string paint(std::string_view text, std::string_view part, bool colour);

enum class WarningMode { show, hide, fatal };

/// Counts diagnostics and passes each distinct one to a sink.
class Diagnostics {
 public:
  using Sink = std::function<void(const Diagnostic&, bool is_error)>;

  explicit Diagnostics(Sink sink, WarningMode warnings = WarningMode::show)
      : sink_(std::move(sink)), warnings_(warnings) {}

  /// Throws TooManyErrors when more would be of no use.
  void error(const Diagnostic& diagnostic);
  void warning(const Diagnostic& diagnostic);
  int error_count() const { return errors_; }
  /// Whether there was an error, or a warning that counts as one.
  bool failed() const { return errors_ > 0 || (warnings_ == WarningMode::fatal && warned_); }

 private:
  bool is_new(const Diagnostic& diagnostic);

  Sink sink_;
  WarningMode warnings_;
  int errors_ = 0;
  bool warned_ = false;
  std::unordered_set<std::string> seen_;
};

/// Not an Error, so that the handlers which report errors and carry on let it through.
class TooManyErrors : public std::exception {
 public:
  const char* what() const noexcept override { return "too many errors; stopping here"; }
};

}  // namespace spile
