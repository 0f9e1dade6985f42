// What stap says on standard error.
#pragma once

#include <chrono>
#include <string>

#include "driver/options.hpp"

namespace spile::driver {

class Console {
 public:
  explicit Console(const Options& options);

  void start_pass(int pass);
  /// With -v, says what the pass did and how long it took.
  void finish_pass(const std::string& summary);
  void fail_pass();
  int verbosity() const { return options_.verbosity[pass_ - 1]; }

  void show(const Diagnostic& diagnostic, bool is_error);
  /// Those that were shown, without colour.
  const std::vector<std::string>& warnings() const { return warnings_; }
  void say(const std::string& line, int least_verbosity = 0);
  /// A line that the next one replaces, shown only on a terminal. An empty text removes it.
  void progress(const std::string& text);

 private:
  struct Times {
    static Times now();
    std::chrono::milliseconds user, system, real;
  };

  const Options& options_;
  bool is_terminal_;
  int pass_ = 1;
  Times pass_start_;
  bool shows_progress_ = false;
  std::vector<std::string> warnings_;
};

}  // namespace spile::driver
