#include "base/cache.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <tuple>

#include "base/hash.hpp"
#include "base/text.hpp"

namespace spile {
namespace {

constexpr int64_t usual_megabytes = 512;
constexpr uint64_t stores_per_trim = 32;
constexpr size_t word = sizeof(uint64_t);

void append_word(std::string& bytes, uint64_t value) {
  bytes.append(reinterpret_cast<const char*>(&value), word);
}

uint64_t first_word(std::string_view bytes) {
  uint64_t value = 0;
  std::memcpy(&value, bytes.data(), word);
  return value;
}

size_t padded(size_t size) {
  return (size + word - 1) / word * word;
}

}  // namespace

std::optional<std::string> why_untrusted(const std::string& directory) {
  const std::string leaf = real_path(directory);
  for (std::string path = leaf;; path = directory_name(path)) {
    struct stat status {};
    if (stat(path.c_str(), &status) != 0) return fmt::format("'{}' cannot be examined", path);
    if (status.st_uid != 0 && status.st_uid != geteuid()) return fmt::format("'{}' belongs to another user", path);
    // In a sticky folder such as /tmp, others can add entries but cannot replace ours.
    const bool shields_its_entries = (status.st_mode & S_ISVTX) != 0 && path != leaf;
    if ((status.st_mode & (S_IWGRP | S_IWOTH)) != 0 && !shields_its_entries) {
      return fmt::format("other users can write to '{}'", path);
    }
    if (path == "/") return std::nullopt;
  }
}

Cache::Cache(const std::string& directory, Diagnostics& diagnostics) : diagnostics_(&diagnostics) {
  std::optional<std::string> problem;
  try {
    make_directories(directory, 0700);
    problem = why_untrusted(directory);
  } catch (const Error& error) {
    problem = error.what();
  }
  if (!problem) {
    directory_ = real_path(directory);
    return;
  }
  diagnostics.warning({.tag = "cache-unusable",
                       .message = "running without the cache, which is slower: " + *problem,
                       .hint = "set SYSTEMTAP_DIR to a folder that only you can write"});
}

std::optional<Blob> Cache::load(const std::string& key) const {
  if (directory_.empty() || is_poisoned_) return std::nullopt;
  const std::string path = directory_ + "/" + key;
  const std::optional<Blob> entry = Blob::map(path);
  if (!entry || entry->bytes().size() < word) return std::nullopt;
  Blob contents = entry->slice(word, std::string::npos);
  if (first_word(entry->bytes()) != checksum(contents.bytes())) return std::nullopt;
  utimensat(AT_FDCWD, path.c_str(), nullptr, 0);  // Trimming goes by last use.
  return contents;
}

void Cache::store(const std::string& key, std::string_view bytes) const {
  std::string entry;
  append_word(entry, checksum(bytes));
  publish(key, entry.append(bytes));
}

std::optional<std::string> Cache::publish(const std::string& name, std::string_view bytes, int mode) const {
  if (directory_.empty()) return std::nullopt;
  if (checksum(name) % stores_per_trim == 0) trim_to_size();
  const std::string path = directory_ + "/" + name;
  try {
    replace_file(path, bytes, mode);
  } catch (const Error& error) {
    diagnostics_->warning({.tag = "cache-unusable",
                           .message = fmt::format("the cache was not updated: {}", error.what()),
                           .hint = error.diagnostic().hint});
    return std::nullopt;
  }
  return path;
}

Blob Cache::load_or_make(const std::string& key, const std::function<std::string()>& make) const {
  if (std::optional<Blob> found = load(key)) return *found;
  FileDescriptor lock;
  const std::string lock_path = directory_ + "/" + key + ".lock";
  if (!directory_.empty()) {
    // The lock only saves work. Without it, or if its holder is killed, the result is the same.
    lock = FileDescriptor(open(lock_path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
    if (lock) flock(lock.get(), LOCK_EX);
    if (std::optional<Blob> found = load(key)) return *found;
  }
  std::string made = make();
  store(key, made);
  if (lock) unlink(lock_path.c_str());
  return Blob(std::move(made));
}

void Cache::trim_to_size() const {
  if (directory_.empty()) return;
  const std::string limit = try_read_file(directory_name(directory_) + "/cache_mb_limit").value_or("");
  const off_t most_bytes = std::clamp<int64_t>(parse_decimal(trim(limit)).value_or(usual_megabytes), 0, INT32_MAX)
                           << 20;
  std::vector<std::tuple<time_t, off_t, std::string>> entries;
  for (const std::string& name : list_directory(directory_)) {
    const std::string path = directory_ + "/" + name;
    struct stat status {};
    if (stat(path.c_str(), &status) == 0) entries.emplace_back(status.st_mtime, status.st_size, path);
  }
  std::sort(entries.rbegin(), entries.rend());
  off_t total = 0;
  for (const auto& [last_use, size, path] : entries) {
    total += size;
    if (total > most_bytes) unlink(path.c_str());
  }
}

std::string pack(const std::vector<std::string_view>& parts) {
  std::string packed;
  for (const std::string_view part : parts) {
    append_word(packed, part.size());
    packed.append(part);
    packed.resize(padded(packed.size()));
  }
  return packed;
}

std::vector<std::string_view> unpack(std::string_view packed) {
  std::vector<std::string_view> parts;
  while (packed.size() >= word) {
    parts.push_back(packed.substr(word, first_word(packed)));
    packed.remove_prefix(std::min(packed.size(), word + padded(parts.back().size())));
  }
  return parts;
}

}  // namespace spile
