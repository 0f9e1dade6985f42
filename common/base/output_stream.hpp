// Writes to a descriptor whose reader may be slow, without going deaf to signals.
#pragma once

#include <sys/types.h>

#include <functional>
#include <string>
#include <string_view>

#include "base/files.hpp"

namespace spile {

/// What becomes of the contents that an output file has already.
enum class Earlier { replace, keep };

class OutputStream {
 public:
  /// Borrows the descriptor. `name` is for messages.
  OutputStream(int descriptor, std::string name);
  /// Throws if it cannot open the file. /dev/stdout and its kin mean the descriptor as it is, which is never emptied.
  explicit OutputStream(const std::string& path, Earlier earlier = Earlier::replace);

  /// While a write waits, `on_ready` runs whenever `descriptor` is readable. If it returns false the write fails.
  void watch(int descriptor, std::function<bool()> on_ready);
  /// Takes from `bytes` what it writes. Unless it `waits`, it stops where it would have to. False after a failure.
  bool try_write(std::string_view& bytes, bool waits);
  /// Throws at the first failure, and discards everything after that.
  void write(std::string_view bytes);
  int descriptor() const { return descriptor_; }
  bool has_failed() const { return failed_; }

 private:
  ssize_t write_what_fits(std::string_view bytes) const;

  FileDescriptor owned_;
  FileDescriptor non_blocking_;
  int descriptor_;
  std::string name_;
  bool can_stall_;
  bool failed_ = false;
  bool is_socket_ = false;
  int watched_ = -1;
  std::function<bool()> on_ready_;
};

}  // namespace spile
