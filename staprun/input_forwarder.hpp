// Standard input on its way to a script's input.char and input.line probes.
#pragma once

#include <termios.h>

#include <optional>
#include <string>

namespace spile::staprun {

class InputForwarder {
 public:
  /// `folder` holds the script's procfs files, and ends in a slash. Input is left alone unless a probe wants it.
  explicit InputForwarder(const std::string& folder);
  InputForwarder(const InputForwarder&) = delete;
  InputForwarder& operator=(const InputForwarder&) = delete;
  ~InputForwarder();

  /// To wait on; -1 if there is nothing more to forward.
  int descriptor() const;
  /// Call it when the descriptor is ready.
  void forward();

 private:
  void take(char byte);

  std::string bytes_file_, lines_file_;  ///< Empty if the script has no such probe.
  std::string line_;
  bool has_ended_ = false;
  std::optional<termios> saved_terminal_;
};

}  // namespace spile::staprun
