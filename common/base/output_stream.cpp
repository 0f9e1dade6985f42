#include "base/output_stream.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <climits>

#include "base/diagnostics.hpp"

namespace spile {
namespace {

bool can_stall(int descriptor) {
  struct stat status {};
  return fstat(descriptor, &status) == 0 && !S_ISREG(status.st_mode);
}

bool is_socket(int descriptor) {
  struct stat status {};
  return fstat(descriptor, &status) == 0 && S_ISSOCK(status.st_mode);
}

/// With O_APPEND, a file that logrotate empties goes on from its start, and not after a hole.
FileDescriptor create(const std::string& path, Earlier earlier) {
  const int flags = O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | (earlier == Earlier::replace ? O_TRUNC : 0);
  const std::optional<int> inherited = descriptor_of_path(path);
  FileDescriptor file(inherited ? fcntl(*inherited, F_DUPFD_CLOEXEC, 0) : open(path.c_str(), flags, 0666));
  if (!file) throw system_error("cannot write to '" + path + "'");
  return file;
}

}  // namespace

OutputStream::OutputStream(int descriptor, std::string name)
    : descriptor_(descriptor), name_(std::move(name)), can_stall_(can_stall(descriptor)) {}

OutputStream::OutputStream(const std::string& path, Earlier earlier)
    : owned_(create(path, earlier)),
      descriptor_(owned_.get()),
      name_("'" + path + "'"),
      can_stall_(can_stall(descriptor_)) {}

void OutputStream::watch(int descriptor, std::function<bool()> on_ready) {
  watched_ = descriptor;
  on_ready_ = std::move(on_ready);
  is_socket_ = is_socket(descriptor_);
  if (!non_blocking_) non_blocking_ = reopen_without_blocking(descriptor_);
}

void OutputStream::write(std::string_view bytes) {
  if (failed_ || try_write(bytes, true)) return;
  failed_ = true;
  throw system_error("cannot write to " + name_);
}

/// Where it has to block, a pipe that is ready at least takes PIPE_BUF bytes.
ssize_t OutputStream::write_what_fits(std::string_view bytes) const {
  const size_t count = std::min<size_t>(bytes.size(), PIPE_BUF);
  if (is_socket_) return send(descriptor_, bytes.data(), count, MSG_DONTWAIT);
  return ::write(non_blocking_ ? non_blocking_.get() : descriptor_, bytes.data(), count);
}

bool OutputStream::try_write(std::string_view& bytes, bool waits) {
  if (!can_stall_) return write_all(descriptor_, std::exchange(bytes, {}));
  while (!bytes.empty()) {
    std::array<pollfd, 2> events{{{descriptor_, POLLOUT, 0}, {watched_, POLLIN, 0}}};
    poll(events.data(), events.size(), waits ? -1 : 0);
    const ssize_t count = events[0].revents != 0 ? write_what_fits(bytes) : 0;
    if (count < 0 && errno != EAGAIN && errno != EINTR) return false;
    if (count > 0) {
      bytes.remove_prefix(count);
    } else if (!waits) {
      break;
    } else if (events[1].revents != 0 && !on_ready_()) {
      errno = EINTR;
      return false;
    }
  }
  return true;
}

}  // namespace spile
