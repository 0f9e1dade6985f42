// The names that a JIT gives its code in /tmp/perf-PID.map. The process writes that file, so nothing in it is trusted.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <ctime>
#include <map>
#include <string>

#include "base/files.hpp"

namespace spile::staprun {

/// Ranges of addresses, of which a later one hides those that it overlaps.
class CodeNames {
 public:
  struct Entry {
    uint64_t end;
    std::string name;
  };

  /// Takes a line of "START SIZE NAME", and passes over any other.
  void add_line(std::string_view line);
  /// Empty if there is none.
  std::string name_at(uint64_t address) const;
  const std::map<uint64_t, Entry>& entries() const { return entries_; }
  size_t bytes() const { return bytes_; }

 private:
  std::map<uint64_t, Entry> entries_;  ///< By start.
  size_t bytes_ = 0;
};

class PerfMap {
 public:
  /// Finds the process's own /tmp, which only works while it lives. `since` bounds the age of a dead one's map.
  PerfMap(pid_t process, time_t since);

  /// Reads what has been added, while the names take less than `most_bytes`. Returns whether there was any.
  bool refresh(size_t most_bytes);
  bool may_grow() const { return static_cast<bool>(folder_); }
  const CodeNames& names() const { return names_; }
  const std::string& path() const { return path_; }
  /// How to have this process's runtime write a map; empty if that is not known.
  const std::string& advice() const { return advice_; }

 private:
  bool read_from(int file, size_t most_bytes);

  FileDescriptor process_, folder_;
  std::string path_, advice_;
  uid_t owner_;
  time_t oldest_;
  CodeNames names_;
  off_t bytes_read_ = 0;
  std::string last_bytes_;  ///< They show whether the file has been written anew.
};

}  // namespace spile::staprun
