// The host's ends of the control channel and the pipe of records, over which it answers as a module would.
#pragma once

#include "base/files.hpp"
#include "staprun/load/control_channel.hpp"

namespace spile::staprun::bpf {

class Channels {
 public:
  Channels(FileDescriptor control, FileDescriptor trace) : control_(std::move(control)), trace_(std::move(trace)) {}

  /// Nothing if none has come in that time. If staprun's session has gone, it is EXIT.
  std::optional<Message> receive(int milliseconds);
  /// What has been written goes first.
  void send(uint32_t type, std::string_view payload = {});
  void warn(const std::string& text);
  void write(std::string_view record);
  void flush();

 private:
  FileDescriptor control_, trace_;
  std::string batch_;
  uint32_t sequence_ = 0;
};

}  // namespace spile::staprun::bpf
