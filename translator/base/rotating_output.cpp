#include "base/rotating_output.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <ctime>

#include "base/diagnostics.hpp"
#include "base/text.hpp"

namespace spile {

Rotation parse_rotation(const std::string& text) {
  constexpr int64_t most = INT32_MAX;
  const size_t comma = text.find(',');
  const int64_t megabytes = parse_integer(text.substr(0, comma)).value_or(0);
  const int64_t files = comma == std::string::npos ? 0 : parse_integer(text.substr(comma + 1)).value_or(-1);
  if (megabytes < 1 || megabytes > most || files < 0 || files > most) {
    throw Error("usage", fmt::format("'{}' does not suit -S", text),
                "give a file's size in megabytes, and perhaps how many files to keep: -S 100 or -S 100,5");
  }
  return {static_cast<uint64_t>(megabytes) << 20, static_cast<uint64_t>(files)};
}

std::string expand_time(const std::string& pattern) {
  if (!contains(pattern, "%")) return pattern;
  const time_t now = time(nullptr);
  tm local{};
  localtime_r(&now, &local);
  std::array<char, PATH_MAX> path{};
  if (strftime(path.data(), path.size(), pattern.c_str(), &local) != 0) return path.data();
  throw Error("bad-output-name", fmt::format("'{}' is empty or too long once the time is filled in", pattern),
              "write %% in -o for a plain percent sign");
}

RotatingOutput::RotatingOutput(const std::string& pattern, Rotation rotation)
    : pattern_(pattern), rotation_(rotation), paths_{path_of(0)}, stream_(paths_.back()) {
  if (!stream_.is_regular_file()) pattern_.reset();
}

std::string RotatingOutput::path_of(uint64_t number) const {
  const std::string path = expand_time(pattern_.value_or(""));
  return number == 0 && rotation_.file_bytes == 0 ? path : fmt::format("{}.{}", path, number);
}

void RotatingOutput::write(std::string_view bytes) {
  written_ += bytes.size();
  stream_.write(bytes);
}

size_t RotatingOutput::room() const {
  if (!pattern_ || rotation_.file_bytes == 0 || has_failed()) return SIZE_MAX;
  return rotation_.file_bytes - std::min(written_, rotation_.file_bytes);
}

void RotatingOutput::switch_file() {
  if (!pattern_ || has_failed()) return;
  try {
    const std::string path = path_of(number_ + 1);
    stream_ = OutputStream(path);
    paths_.push_back(path);
  } catch (const Error&) {
    pattern_.reset();
    throw;
  }
  number_++;
  written_ = 0;
  if (rotation_.file_count != 0 && paths_.size() <= rotation_.file_count) return;
  if (rotation_.file_count != 0) unlink(paths_.front().c_str());
  paths_.pop_front();
}

}  // namespace spile
