#include "staprun/input_forwarder.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <utility>

#include "base/files.hpp"

namespace spile::staprun {
namespace {

/// Little enough that the output which it causes is read before the buffers fill.
constexpr size_t bytes_at_a_time = 256;
constexpr size_t longest_line = size_t{64} * 1024;

std::string if_present(const std::string& path) {
  return file_exists(path) ? path : "";
}

/// The file takes a long text in pieces, and refuses all once the script is ending.
void deliver(const std::string& path, std::string_view text) {
  if (path.empty() || text.empty()) return;
  const FileDescriptor file(open(path.c_str(), O_WRONLY | O_CLOEXEC));
  while (!text.empty()) {
    const ssize_t taken = write(file.get(), text.data(), text.size());
    if (taken <= 0) return;
    text.remove_prefix(static_cast<size_t>(taken));
  }
}

}  // namespace

InputForwarder::InputForwarder(const std::string& folder)
    : bytes_file_(if_present(folder + "__stdin")), lines_file_(if_present(folder + "__stdin_line")) {
  termios terminal{};
  if (bytes_file_.empty() || tcgetattr(STDIN_FILENO, &terminal) != 0) return;
  saved_terminal_ = terminal;
  terminal.c_lflag &= ~static_cast<tcflag_t>(ICANON | ECHO);
  terminal.c_cc[VMIN] = 1;
  terminal.c_cc[VTIME] = 0;
  tcsetattr(STDIN_FILENO, TCSANOW, &terminal);
}

InputForwarder::~InputForwarder() {
  if (saved_terminal_) tcsetattr(STDIN_FILENO, TCSANOW, &*saved_terminal_);
}

int InputForwarder::descriptor() const {
  return has_ended_ || (bytes_file_.empty() && lines_file_.empty()) ? -1 : STDIN_FILENO;
}

void InputForwarder::forward() {
  std::array<char, bytes_at_a_time> bytes{};
  const ssize_t count = read(STDIN_FILENO, bytes.data(), bytes.size());
  if (count < 0 && (errno == EINTR || errno == EAGAIN)) return;
  for (ssize_t i = 0; i < count; i++) take(bytes[i]);
  has_ended_ = count <= 0;
  if (has_ended_) deliver(lines_file_, std::exchange(line_, {}));
}

void InputForwarder::take(char byte) {
  deliver(bytes_file_, {&byte, 1});
  // The terminal no longer edits the line itself.
  if (saved_terminal_ && static_cast<cc_t>(byte) == saved_terminal_->c_cc[VERASE]) {
    if (!line_.empty()) line_.pop_back();
    return;
  }
  line_ += byte;
  if (byte == '\n' || line_.size() == longest_line) deliver(lines_file_, std::exchange(line_, {}));
}

}  // namespace spile::staprun
