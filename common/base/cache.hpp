// A disposable store for results that are slow to make.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/diagnostics.hpp"
#include "base/files.hpp"

namespace spile {

/// Entries appear whole or not at all, and carry a checksum, so a killed run or a full disk cannot poison the cache.
/// A key must name everything that its entry depends on, the entry's format included.
class Cache {
 public:
  /// A cache that keeps nothing.
  Cache() = default;
  /// Keeps nothing, with a warning, if `directory` cannot be made or another user could write to it.
  Cache(const std::string& directory, Diagnostics& diagnostics);

  /// From now on it finds nothing, but still keeps what it is given.
  void poison() { is_poisoned_ = true; }
  /// Removes the least recently used entries that are over the limit, in MiB, of `../cache_mb_limit`.
  void trim_to_size() const;

  std::optional<Blob> load(const std::string& key) const;
  /// A failure is only a warning: the caller still has the bytes.
  void store(const std::string& key, std::string_view bytes) const;
  /// Concurrent callers wait for one of them to run `make`.
  Blob load_or_make(const std::string& key, const std::function<std::string()>& make) const;
  /// Saves a plain file for the user to pick up, and returns its path.
  std::optional<std::string> publish(const std::string& name, std::string_view bytes, int mode = 0644) const;

 private:
  std::string directory_;
  bool is_poisoned_ = false;
  Diagnostics* diagnostics_ = nullptr;
};

/// Why another user could change what is under `directory`; nothing if none can.
std::optional<std::string> why_untrusted(const std::string& directory);

/// Several byte strings as one. Each part starts on a multiple of 8, so it can hold an array of records.
std::string pack(const std::vector<std::string_view>& parts);
std::vector<std::string_view> unpack(std::string_view packed);

}  // namespace spile
