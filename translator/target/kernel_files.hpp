// Where a kernel's files are on this machine, as Debian, Ubuntu, Fedora, RHEL and Arch lay them out.
#pragma once

#include <string>
#include <vector>

#include "elf/architecture.hpp"

namespace spile::target {

/// Any of the files may be missing.
struct KernelFiles {
  std::string release;
  /// The folder that stands for / in this kernel's packages: "", a --sysroot, or where they were unpacked.
  std::string root;
  std::string build_directory;
  /// Then /proc and /sys describe it too.
  bool is_running = false;
  const Architecture* architecture = &own_architecture();

  std::string image() const;
  std::string modules_directory() const;
  std::string config_path() const;
  /// The text of its .config; empty if there is none.
  std::string config() const;
  /// Where a vmlinux with DWARF may be. The first is the build tree's.
  std::vector<std::string> debug_file_candidates() const;
  /// The first of those that has DWARF, whatever its build ID; empty if none has.
  std::string debug_file() const;

  /// Whether it is in unpacked_kernels_directory().
  bool is_unpacked() const;
  bool is_foreign() const { return architecture != &own_architecture(); }
  /// "6.12"
  std::string series() const;
  /// "cloud", "rt", or "generic" for any other.
  std::string flavour() const;
};

/// Holds a folder for each kernel whose packages were unpacked rather than installed.
std::string unpacked_kernels_directory();

/// The programs and libraries that fetch-kernel got for guests of another architecture than this machine's.
std::string guest_root(const Architecture& architecture);

/// The kernels under `sysroot` and the unpacked ones, oldest first.
std::vector<KernelFiles> available_kernels(const std::string& sysroot);

/// Those that `wanted` names, the best first: see find_kernel. If it is empty, all of them.
std::vector<KernelFiles> matching_kernels(const std::string& wanted, const std::string& sysroot,
                                          const Architecture* architecture = nullptr);

/// `wanted` is a release, the start of one, the path of a build tree, or empty for the running kernel. "6.12" gives the
/// newest 6.12 of the best flavour (cloud, then generic, then rt), and "6.12-rt" the newest of that flavour.
/// A release that is nowhere to be found is returned as it is; whoever needs its files says so.
/// With no `architecture`, it is this machine's, unless a whole release or a build tree has another.
KernelFiles find_kernel(const std::string& wanted, const std::string& sysroot,
                        const Architecture* architecture = nullptr);

/// The value of an option in the text of a .config, without quotes; empty if it is not set.
std::string config_value(const std::string& config, const std::string& option);

}  // namespace spile::target
