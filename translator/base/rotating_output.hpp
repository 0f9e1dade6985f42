// A script's output: one stream, or a series of numbered files.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>

#include "base/output_stream.hpp"

namespace spile {

/// -S. Zero means no bound.
struct Rotation {
  uint64_t file_bytes = 0;
  uint64_t file_count = 0;
};

/// "MEGABYTES[,FILES]". Throws if it is anything else.
Rotation parse_rotation(const std::string& text);
/// Fills in strftime's conversions with the local time.
std::string expand_time(const std::string& pattern);

class RotatingOutput {
 public:
  /// It never moves on to another file.
  explicit RotatingOutput(OutputStream stream) : stream_(std::move(stream)) {}
  /// Each file's name is `pattern` with the time filled in. All but the first get ".N", and with a size it does too.
  RotatingOutput(const std::string& pattern, Rotation rotation);

  /// As OutputStream's.
  void watch(int descriptor, std::function<bool()> on_ready) { stream_.watch(descriptor, std::move(on_ready)); }
  void write(std::string_view bytes);
  bool has_failed() const { return stream_.has_failed(); }

  /// How much more the current file should take.
  size_t room() const;
  /// Starts the next file, and removes the oldest if there are too many. If that fails, it throws and stays with this
  /// one.
  void switch_file();

 private:
  std::string path_of(uint64_t number) const;

  std::optional<std::string> pattern_;
  Rotation rotation_;
  std::deque<std::string> paths_;
  OutputStream stream_;
  uint64_t number_ = 0;
  uint64_t written_ = 0;
};

}  // namespace spile
