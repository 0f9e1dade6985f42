// What passes between 'stap --remote' and 'staprun --serve' on the other host. doc/internals/protocol.md describes it.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

namespace spile {

/// staprun's first line: this, the kernel's release, and a space and its architecture unless that goes unsaid.
constexpr std::string_view remote_greeting = "spile-host 1 ";
constexpr const char* unsaid_remote_architecture = "x86_64";
/// After the job, stap sends a byte this often. The end of staprun's input stops the script.
constexpr std::chrono::seconds remote_heartbeat{1};

struct RemoteJob {
  std::string module;
  /// Whether the -c command's output goes to standard error, which leaves standard output to the script.
  bool keeps_output_apart = false;
  bool wants_announcement = false;  ///< As staprun's --announce.
  /// How long a silence means that the connection is lost.
  std::chrono::seconds patience{0};
  std::vector<std::string> options;
  std::vector<std::string> settings;

  std::string encode() const;
  /// Reads no further than the job. Nothing if the input is empty; throws if it is not a job.
  static std::optional<RemoteJob> read(int descriptor);
};

}  // namespace spile
