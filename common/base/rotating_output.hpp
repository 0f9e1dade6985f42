// A script's output: one stream, or a series of numbered files.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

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

/// Whether the path is a device, a FIFO or one of this process's descriptors, and so not a file to make or switch.
bool is_stream(const std::string& path);
/// The paths PATH.N that exist, by N.
std::map<uint64_t, std::string> numbered_paths(const std::string& path);
/// The files that exist, and that a RotatingOutput with this name and rotation would replace as it starts.
std::vector<std::string> files_replaced_by(const std::string& pattern, Rotation rotation);

/// With --announce, staprun's output begins with this as soon as the script has started.
constexpr std::string_view start_announcement = "spile-started\n";

class RotatingOutput {
 public:
  /// It never moves on to another file.
  explicit RotatingOutput(OutputStream stream) : stream_(std::move(stream)) {}
  /// Each file's name is `pattern` with the time filled in. All but the first get ".N", and with a size it does too.
  /// Throws if the first cannot be written, but touches no file before start().
  RotatingOutput(const std::string& pattern, Rotation rotation, Earlier earlier = Earlier::replace);

  /// Opens the first file, unless that is done. Writing does so too.
  void start();
  /// As OutputStream's.
  void watch(int descriptor, std::function<bool()> on_ready);
  void write(std::string_view bytes);
  bool has_failed() const { return failed_to_start_ || (stream_ && stream_->has_failed()); }

  bool is_empty() const { return written_ == 0; }
  /// How much more the current file should take.
  size_t room() const;
  /// Starts the next file, and removes the oldest if there are too many. If that fails, it throws and stays with this
  /// one.
  void switch_file();

 private:
  std::string path_of(uint64_t number) const;
  void find_where_to_go_on();

  std::optional<std::string> pattern_;
  Rotation rotation_;
  Earlier earlier_ = Earlier::replace;
  std::deque<std::string> paths_;
  std::optional<OutputStream> stream_;
  bool failed_to_start_ = false;
  uint64_t number_ = 0;
  uint64_t written_ = 0;
};

}  // namespace spile
