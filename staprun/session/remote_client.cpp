#include "staprun/session/remote_client.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <thread>

#include "base/diagnostics.hpp"
#include "base/installation.hpp"
#include "base/subprocess.hpp"
#include "elf/architecture.hpp"

namespace spile::staprun {
namespace {

FileDescriptor private_copy(int descriptor) {
  return FileDescriptor(fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
}

void stop_when_lost(FileDescriptor input, std::chrono::milliseconds patience) {
  std::array<char, 256> heartbeats;
  pollfd wait{input.get(), POLLIN, 0};
  int ready = 0;
  do {
    ready = poll(&wait, 1, patience.count() > 0 ? static_cast<int>(patience.count()) : -1);
  } while (ready < 0 || (ready > 0 && read(input.get(), heartbeats.data(), heartbeats.size()) > 0));
  // After a silence nobody is reading, and a second request abandons the output.
  StopRequests::relay(getpid(), SIGTERM, ready == 0 ? 2 : 1);
}

}  // namespace

RemoteClient::RemoteClient() : input_(private_copy(STDIN_FILENO)), output_(private_copy(STDOUT_FILENO)) {
  const std::string_view architecture = target::own_architecture().name;
  const std::string ending = architecture == unsaid_remote_architecture ? "" : fmt::format(" {}", architecture);
  if (!write_all(output_.get(), fmt::format("{}{}{}\n", remote_greeting, running_release(), ending))) {
    throw system_error("cannot write to standard output");
  }
  job_ = RemoteJob::read(input_.get());
  const FileDescriptor nothing(open("/dev/null", O_RDONLY | O_CLOEXEC));
  dup2(nothing.get(), STDIN_FILENO);
  if (job_ && job_->keeps_output_apart) dup2(STDERR_FILENO, STDOUT_FILENO);
}

std::optional<Options> RemoteClient::options() const {
  if (!job_) return std::nullopt;
  const std::string module = folder_.path() + "/script";
  write_file(module, job_->module, 0700);
  std::vector<std::string> words = job_->options;
  if (job_->wants_announcement) words.emplace_back("--announce");
  words.insert(words.end(), {"--", module});
  words.insert(words.end(), job_->settings.begin(), job_->settings.end());
  return parse_options(words);
}

void RemoteClient::watch_connection() {
  if (job_) std::thread(stop_when_lost, std::move(input_), job_->patience).detach();
}

}  // namespace spile::staprun
