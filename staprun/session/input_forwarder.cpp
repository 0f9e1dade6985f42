#include "staprun/session/input_forwarder.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <utility>

namespace spile::staprun {
namespace {

/// Little enough that the output which it causes is read before the buffers fill, and that a socket holds its messages.
constexpr size_t bytes_at_a_time = 64;
constexpr size_t longest_line = size_t{64} * 1024;

const char* file_for(stp_input_kind kind) {
  return kind == STP_INPUT_LINE ? "__stdin_line" : "__stdin";
}

}  // namespace

InputForwarder::InputForwarder(const std::string& folder) : folder_(folder) {
  for (const stp_input_kind kind : {STP_INPUT_CHARACTER, STP_INPUT_LINE}) {
    if (file_exists(folder + file_for(kind))) kinds_ |= kind;
  }
  prepare_input();
}

InputForwarder::InputForwarder(const ControlChannel& program, char kinds)
    : program_(&program), kinds_(static_cast<unsigned char>(kinds)) {
  prepare_input();
}

/// A long text goes in pieces. The file refuses all once the script is ending.
void InputForwarder::deliver(stp_input_kind kind, std::string_view text) const {
  constexpr size_t longest_piece = 4096;
  if ((kinds_ & kind) == 0 || text.empty()) return;
  if (program_) {
    for (size_t at = 0; at < text.size(); at += longest_piece)
      program_->send(STP_INPUT, static_cast<char>(kind) + std::string(text.substr(at, longest_piece)));
    return;
  }
  const FileDescriptor file(open((folder_ + file_for(kind)).c_str(), O_WRONLY | O_CLOEXEC));
  while (!text.empty()) {
    const ssize_t taken = write(file.get(), text.data(), text.size());
    if (taken <= 0) return;
    text.remove_prefix(static_cast<size_t>(taken));
  }
}

void InputForwarder::prepare_input() {
  if (descriptor() >= 0) non_blocking_input_ = reopen_without_blocking(STDIN_FILENO);
  termios terminal{};
  if ((kinds_ & STP_INPUT_CHARACTER) == 0 || tcgetattr(STDIN_FILENO, &terminal) != 0) return;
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
  return has_ended_ || awaits_program_ || kinds_ == 0 ? -1 : STDIN_FILENO;
}

void InputForwarder::forward() {
  std::array<char, bytes_at_a_time> bytes{};
  const ssize_t count =
      read(non_blocking_input_ ? non_blocking_input_.get() : STDIN_FILENO, bytes.data(), bytes.size());
  if (count < 0 && (errno == EINTR || errno == EAGAIN)) return;
  for (ssize_t i = 0; i < count; i++) take(bytes[i]);
  has_ended_ = count <= 0;
  if (has_ended_) deliver(STP_INPUT_LINE, std::exchange(line_, {}));
  awaits_program_ = program_ != nullptr && program_->send(STP_INPUT);
}

void InputForwarder::take(char byte) {
  deliver(STP_INPUT_CHARACTER, {&byte, 1});
  // The terminal no longer edits the line itself.
  if (saved_terminal_ && static_cast<cc_t>(byte) == saved_terminal_->c_cc[VERASE]) {
    if (!line_.empty()) line_.pop_back();
    return;
  }
  line_ += byte;
  if (byte == '\n' || line_.size() == longest_line) deliver(STP_INPUT_LINE, std::exchange(line_, {}));
}

}  // namespace spile::staprun
