// The files of a process that has a root of its own, as one in a container has. They are named /proc/PID/root/PATH.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "base/files.hpp"

namespace spile::target {

/// "" if the process sees the same files as this one does, or has gone.
std::string root_of_process(int64_t pid);
/// Each is a folder, or "" for /.
bool is_same_root(const std::string& one, const std::string& other);
/// The /proc/PID/root with which `path` starts, or "".
std::string process_root_in(const std::string& path);
/// What /proc puts before the paths of the process's files: the folder of a chroot, or "".
std::string chroot_of_process(int64_t pid);

/// Opens a file for reading, without blocking. Under a process's root no link leads out of it, and no device is opened.
FileDescriptor open_confined(const std::string& path);

/// Finds whose root an open file is in.
class RootFinder {
 public:
  /// A path that leads to the file, under its container's root if it has one; "" if there is none. `name` is what /proc
  /// calls the file.
  std::string path_of(int descriptor, const std::string& name);

 private:
  void scan();
  std::string path_in_known_roots(int descriptor, const std::string& name) const;

  /// Each root, with its chroot.
  std::map<std::string, std::string> roots_;
  bool has_scanned_ = false;
};

}  // namespace spile::target
