#include "driver/console.hpp"

#include <fmt/core.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/files.hpp"

namespace spile::driver {
namespace {

using std::chrono::milliseconds;

// In SystemTap's words, which wrappers look for.
constexpr std::array<const char*, pass_count> error_labels{"parse error", "semantic error", "semantic error", "ERROR",
                                                           "ERROR"};
constexpr std::array<const char*, pass_count> failures{"parse", "analysis", "translation", "compilation", "run"};

milliseconds to_milliseconds(const timeval& time) {
  return std::chrono::seconds(time.tv_sec) +
         std::chrono::duration_cast<milliseconds>(std::chrono::microseconds(time.tv_usec));
}

}  // namespace

Console::Times Console::Times::now() {
  Times times{{}, {}, std::chrono::duration_cast<milliseconds>(std::chrono::steady_clock::now().time_since_epoch())};
  for (const auto whose : {RUSAGE_SELF, RUSAGE_CHILDREN}) {
    rusage usage{};
    getrusage(whose, &usage);
    times.user += to_milliseconds(usage.ru_utime);
    times.system += to_milliseconds(usage.ru_stime);
  }
  return times;
}

Console::Console(const Options& options)
    : options_(options),
      is_terminal_(isatty(STDERR_FILENO) != 0 && environment_variable("TERM") != "dumb"),
      pass_start_(Times::now()) {}

void Console::start_pass(int pass) {
  pass_ = pass;
  pass_start_ = Times::now();
}

void Console::finish_pass(const std::string& summary) {
  const Times now = Times::now();
  say(fmt::format("Pass {}: {} in {}usr/{}sys/{}real ms.", pass_, summary, (now.user - pass_start_.user).count(),
                  (now.system - pass_start_.system).count(), (now.real - pass_start_.real).count()),
      1);
}

void Console::fail_pass() {
  say(fmt::format("Pass {}: {} failed.", pass_, failures[pass_ - 1]));
}

void Console::show(const Diagnostic& diagnostic, bool is_error) {
  const bool colour =
      options_.colour == Colour::always || (options_.colour == Colour::automatic && errors_take_colour());
  const char* label = diagnostic.where ? error_labels[pass_ - 1] : "ERROR";
  progress("");
  write_all(STDERR_FILENO, render(diagnostic, is_error ? label : "WARNING", colour));
  if (!is_error) warnings_.push_back(render(diagnostic, "WARNING", false));
}

void Console::say(const std::string& line, int least_verbosity) {
  if (verbosity() < least_verbosity) return;
  progress("");
  write_all(STDERR_FILENO, line.ends_with('\n') ? line : line + "\n");
}

void Console::progress(const std::string& text) {
  if (!is_terminal_ || (text.empty() && !shows_progress_)) return;
  shows_progress_ = !text.empty();
  write_all(STDERR_FILENO, "\r\033[K" + text);
}

}  // namespace spile::driver
