#include "base/rotating_output.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <ctime>
#include <filesystem>

#include "base/diagnostics.hpp"
#include "base/text.hpp"

namespace spile {
namespace {

namespace fs = std::filesystem;

std::map<uint64_t, std::string> numbered_files(const std::string& path) {
  std::map<uint64_t, std::string> files = numbered_paths(path);
  std::erase_if(files, [](const auto& file) { return !is_regular_file(file.second); });
  return files;
}

fs::file_time_type time_of_change(const std::string& path) {
  std::error_code ignored;
  return fs::last_write_time(path, ignored);
}

}  // namespace

Rotation parse_rotation(const std::string& text) {
  constexpr int64_t most = INT32_MAX;
  const size_t comma = text.find(',');
  const int64_t megabytes = parse_decimal(text.substr(0, comma)).value_or(0);
  const int64_t files = comma == std::string::npos ? 0 : parse_decimal(text.substr(comma + 1)).value_or(-1);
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

bool is_stream(const std::string& path) {
  return descriptor_of_path(path) || (file_exists(path) && !is_regular_file(path) && !is_directory(path));
}

std::map<uint64_t, std::string> numbered_paths(const std::string& path) {
  std::map<uint64_t, std::string> paths;
  const std::string stem = base_name(path) + ".";
  for (const std::string& name : list_directory(directory_name(path))) {
    const int64_t number = name.starts_with(stem) ? parse_decimal(name.substr(stem.size())).value_or(-1) : -1;
    const std::string numbered = fmt::format("{}.{}", path, number);
    if (number >= 0 && base_name(numbered) == name) paths.emplace(number, numbered);
  }
  return paths;
}

/// Without -S, a FILE.1 is more likely logrotate's than ours.
std::vector<std::string> files_replaced_by(const std::string& pattern, Rotation rotation) {
  const std::string path = expand_time(pattern);
  if (rotation.file_bytes == 0) return is_regular_file(path) ? std::vector{path} : std::vector<std::string>();
  std::vector<std::string> paths;
  for (const auto& [number, file] : numbered_files(path)) paths.push_back(file);
  return paths;
}

RotatingOutput::RotatingOutput(const std::string& pattern, Rotation rotation, Earlier earlier)
    : pattern_(pattern), rotation_(rotation), earlier_(earlier) {
  if (is_stream(expand_time(pattern))) {
    stream_.emplace(expand_time(pattern));
    pattern_.reset();
    return;
  }
  if (earlier == Earlier::keep) find_where_to_go_on();
  check_can_write(path_of(number_));
}

void RotatingOutput::find_where_to_go_on() {
  const bool is_numbered = rotation_.file_bytes != 0;
  if (!is_numbered && !file_exists(path_of(0))) return;
  for (const auto& [number, file] : numbered_files(expand_time(pattern_.value_or("")))) {
    if (is_numbered) paths_.push_back(file);
    if (is_numbered || time_of_change(file) >= time_of_change(path_of(number_))) number_ = number;
  }
  if (!paths_.empty()) paths_.pop_back();
  std::error_code problem;
  const uint64_t size = fs::file_size(path_of(number_), problem);
  written_ = problem ? 0 : size;
}

void RotatingOutput::start() {
  if (stream_ || !pattern_ || std::exchange(failed_to_start_, true)) return;
  if (earlier_ == Earlier::replace && rotation_.file_bytes != 0) {
    for (const std::string& file : files_replaced_by(*pattern_, rotation_)) unlink(file.c_str());
  }
  paths_.push_back(path_of(number_));
  stream_.emplace(paths_.back(), earlier_);
  failed_to_start_ = false;
}

void RotatingOutput::watch(int descriptor, std::function<bool()> on_ready) {
  if (stream_) stream_->watch(descriptor, std::move(on_ready));
}

std::string RotatingOutput::path_of(uint64_t number) const {
  const std::string path = expand_time(pattern_.value_or(""));
  return number == 0 && rotation_.file_bytes == 0 ? path : fmt::format("{}.{}", path, number);
}

void RotatingOutput::write(std::string_view bytes) {
  if (bytes.empty()) return;
  start();
  written_ += bytes.size();
  if (stream_) stream_->write(bytes);
}

size_t RotatingOutput::room() const {
  if (!pattern_ || rotation_.file_bytes == 0 || has_failed()) return SIZE_MAX;
  return rotation_.file_bytes - std::min(written_, rotation_.file_bytes);
}

void RotatingOutput::switch_file() {
  start();
  if (!pattern_ || has_failed()) return;
  try {
    const std::string path = path_of(number_ + 1);
    stream_ = OutputStream(path, earlier_);
    paths_.push_back(path);
  } catch (const Error&) {
    pattern_.reset();
    throw;
  }
  number_++;
  written_ = 0;
  while (paths_.size() > std::max<uint64_t>(rotation_.file_count, 1)) {
    if (rotation_.file_count != 0) unlink(paths_.front().c_str());
    paths_.pop_front();
  }
}

}  // namespace spile
