// Where a kernel's files are on this machine.
#pragma once

#include <string>
#include <vector>

namespace spile::target {

/// Any of the files may be missing.
struct KernelFiles {
  std::string release;
  /// The folder that stands for / in this kernel's packages: "", a --sysroot, or where they were unpacked.
  std::string root;
  std::string build_directory;
  /// Then /proc and /sys describe it too.
  bool is_running = false;

  std::string image() const { return root + "/boot/vmlinuz-" + release; }
  std::string modules_directory() const { return root + "/lib/modules/" + release; }
  std::string config_path() const;
  /// The text of its .config; empty if there is none.
  std::string config() const;
};

std::string running_release();

/// Holds a folder for each kernel whose packages were unpacked rather than installed.
std::string unpacked_kernels_directory();

/// The kernels under `sysroot` and the unpacked ones, oldest first.
std::vector<KernelFiles> available_kernels(const std::string& sysroot);

/// `wanted` is a release, the start of one ("6.12" gives the newest 6.12), the path of a build tree, or empty for the
/// running kernel. A release that is nowhere to be found is returned as it is; whoever needs its files says so.
KernelFiles find_kernel(const std::string& wanted, const std::string& sysroot);

/// The value of an option in the text of a .config, without quotes; empty if it is not set.
std::string config_value(const std::string& config, const std::string& option);

}  // namespace spile::target
