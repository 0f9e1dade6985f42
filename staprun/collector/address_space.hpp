// The code that one sampled program has mapped.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string>

namespace spile::staprun {

struct CodeMapping {
  uint64_t start = 0;
  uint64_t end = 0;
  uint64_t file_offset = 0;
  std::string path;
  uint64_t inode = 0;  ///< If it is known.
  bool was_sent = false;
};

/// It lasts from a fork or an exec to the next exec, or the end.
class AddressSpace {
 public:
  explicit AddressSpace(pid_t process) : process_(process) {}
  AddressSpace forked(pid_t child) const;

  pid_t process() const { return process_; }
  bool is_empty() const { return mappings_.empty(); }
  /// It replaces whatever was at its addresses.
  void add(const CodeMapping& mapping);
  CodeMapping* find(uint64_t address);

  /// What the script has been told.
  std::optional<uint32_t> number;
  std::map<uint32_t, std::string> thread_names;

 private:
  void split_at(uint64_t address);

  pid_t process_;
  std::map<uint64_t, CodeMapping> mappings_;  ///< By start.
};

/// A path to the file that `process` knows as `path`, though it may have another root or have ended.
std::string path_seen_by(pid_t process, const std::string& path);

}  // namespace spile::staprun
