// The cgroup that --cgroup names.
#pragma once

#include <string>
#include <vector>

#include "base/files.hpp"

namespace spile {

class Cgroup {
 public:
  /// `given` is its folder, or its path as /proc/PID/cgroup has it. Throws if that is no cgroup of version 2.
  explicit Cgroup(const std::string& given);

  int descriptor() const { return folder_.get(); }
  /// Those that are now in it or below it, in rising order, but for this one.
  std::vector<int> processes() const;

 private:
  FileDescriptor folder_;
};

}  // namespace spile
