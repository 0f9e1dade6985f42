#include "base/output_stream.hpp"

#include <fcntl.h>
#include <poll.h>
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

FileDescriptor create(const std::string& path) {
  FileDescriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (!file) throw system_error("cannot write to '" + path + "'");
  return file;
}

}  // namespace

OutputStream::OutputStream(int descriptor, std::string name)
    : descriptor_(descriptor), name_(std::move(name)), can_stall_(can_stall(descriptor)) {}

OutputStream::OutputStream(const std::string& path)
    : owned_(create(path)), descriptor_(owned_.get()), name_("'" + path + "'"), can_stall_(can_stall(descriptor_)) {}

void OutputStream::watch(int descriptor, std::function<bool()> on_ready) {
  watched_ = descriptor;
  on_ready_ = std::move(on_ready);
}

void OutputStream::write(std::string_view bytes) {
  if (failed_ || (can_stall_ ? write_in_pieces(bytes) : write_all(descriptor_, bytes))) return;
  failed_ = true;
  throw system_error("cannot write to " + name_);
}

/// The descriptor is shared with other processes, so it must stay blocking. A pipe that is ready takes PIPE_BUF bytes.
bool OutputStream::write_in_pieces(std::string_view bytes) {
  while (!bytes.empty()) {
    std::array<pollfd, 2> waits{{{descriptor_, POLLOUT, 0}, {watched_, POLLIN, 0}}};
    poll(waits.data(), waits.size(), -1);
    if (waits[0].revents != 0) {
      const std::string_view piece = bytes.substr(0, PIPE_BUF);
      if (!write_all(descriptor_, piece)) return false;
      bytes.remove_prefix(piece.size());
    } else if (waits[1].revents != 0 && !on_ready_()) {
      errno = EINTR;
      return false;
    }
  }
  return true;
}

}  // namespace spile
