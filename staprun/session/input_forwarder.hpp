// Standard input on its way to a script's input.char and input.line probes.
#pragma once

#include <termios.h>

#include <optional>
#include <string>

#include "abi/control.h"
#include "base/files.hpp"
#include "staprun/load/control_channel.hpp"

namespace spile::staprun {

class InputForwarder {
 public:
  /// `folder` holds the script's procfs files, and ends in a slash. Input is left alone unless a probe wants it.
  explicit InputForwarder(const std::string& folder);
  /// For a program, which has asked for these kinds of input. See enum stp_input_kind.
  InputForwarder(const ControlChannel& program, char kinds);
  InputForwarder(const InputForwarder&) = delete;
  InputForwarder& operator=(const InputForwarder&) = delete;
  ~InputForwarder();

  /// To wait on; -1 if there is nothing more to forward.
  int descriptor() const;
  /// Call it when the descriptor is ready.
  void forward();
  /// The program has asked for more.
  void resume() { awaits_program_ = false; }

 private:
  void prepare_input();
  void take(char byte);
  void deliver(stp_input_kind kind, std::string_view text) const;

  std::string folder_;
  const ControlChannel* program_ = nullptr;
  int kinds_ = 0;
  bool awaits_program_ = false;
  FileDescriptor non_blocking_input_;  ///< The -c command may read what poll() saw.
  std::string line_;
  bool has_ended_ = false;
  std::optional<termios> saved_terminal_;
};

}  // namespace spile::staprun
