// What passes between stap and its agent in the guest: a job, then frames, on one virtio-serial port.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace spile::vm {

/// Where the command finds the pipe to the -o file.
constexpr int output_file_descriptor = 3;

struct Job {
  std::vector<std::string> words;
  std::vector<std::string> environment;
  std::string directory;
  std::string modules_directory;
  /// Then one pipe carries both standard output and standard error, which keeps their order.
  bool merges_errors = false;
  bool has_output_file = false;
  bool has_network = false;

  std::string encode() const;
  static Job decode(std::string_view bytes);
};

enum class FrameKind : uint32_t {
  // From the guest.
  booted,  ///< Asks for the greeting and the job.
  started,
  wants_input,  ///< Allows one `input` frame, so that unread input never blocks a signal.
  standard_output,
  standard_error,
  file_output,
  exit_status,
  // From the host.
  input,  ///< Empty at the end.
  signal_process,
  signal_group,
};

struct Frame {
  FrameKind kind;
  std::string data;

  std::string encode() const;
  /// Numbers travel as decimal text.
  int number() const;
};

struct FrameHeader {
  FrameKind kind;
  uint32_t length;
};

/// Cuts a stream of bytes into frames.
class FrameReader {
 public:
  /// Reads once. False at the end of the stream.
  bool read_from(int descriptor);
  std::optional<Frame> take();

 private:
  std::string pending_;
};

}  // namespace spile::vm
