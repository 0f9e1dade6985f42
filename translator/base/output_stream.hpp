// Writes to a descriptor whose reader may be slow, without going deaf to signals.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "base/files.hpp"

namespace spile {

class OutputStream {
 public:
  /// Borrows the descriptor. `name` is for messages.
  OutputStream(int descriptor, std::string name);
  /// Creates or empties a file. Throws if it cannot.
  explicit OutputStream(const std::string& path);

  /// While a write waits, `on_ready` runs whenever `descriptor` is readable. If it returns false the write fails.
  void watch(int descriptor, std::function<bool()> on_ready);
  /// Throws at the first failure, and discards everything after that.
  void write(std::string_view bytes);
  bool has_failed() const { return failed_; }
  bool is_regular_file() const { return !can_stall_; }

 private:
  bool write_in_pieces(std::string_view bytes);

  FileDescriptor owned_;
  int descriptor_;
  std::string name_;
  bool can_stall_;
  bool failed_ = false;
  int watched_ = -1;
  std::function<bool()> on_ready_;
};

}  // namespace spile
