// What each distribution calls the packages that Spile needs, and how it installs them. Every such hint comes from
// here.
#pragma once

#include <string>
#include <vector>

#include "target/kernel_files.hpp"

namespace spile::target {

enum class Need {
  kernel_image,
  kernel_headers,
  kernel_debug_file,
  compiler,
  c_headers,
  make,
  linker,
  emulator,
  file_server,
  group_mapper,
  module_tools,
  xz,
};

struct Distribution {
  enum Family { debian, ubuntu, fedora, rhel, arch, unknown };

  /// From the os-release under `root`; this machine's if there is none.
  static Distribution under(const std::string& root);
  /// The series of Linux that it comes with, where that is fixed and fetch-kernel offers it; otherwise empty.
  std::string own_series() const;

  Family family = unknown;
  std::string version;  ///< Empty for a derivative, whose numbers are its own.
};

struct Package {
  std::string name;  ///< Empty if the distribution is unknown or has none.
  /// The words before the name in a command that installs it and asks nothing.
  std::vector<std::string> installer;
  /// The name as that command must be given it.
  std::string argument;
};

/// The package of one of the kernel's files, or a tool's package in the distribution that the kernel is from.
Package package_for(Need need, const KernelFiles& kernel);

/// fetch-kernel, with the option for this architecture.
std::string fetch_command(const Architecture& architecture);

/// The start of a hint: "run 'sudo apt install make'".
std::string how_to_install(Need tool);
std::string how_to_install(Need file, const KernelFiles& kernel);
/// For a compiler as a kernel's makefiles name it: "gcc", "gcc-12", "x86_64-linux-gnu-gcc-14" or "clang".
std::string how_to_install_compiler(const std::string& program);
/// For a program or library of the distribution under `root`: "install its package's -dbgsym package".
std::string how_to_install_debug_package(const std::string& root);

/// Why the kernel's boot image cannot be read, and what to do about that.
std::string why_image_is_unreadable(const KernelFiles& kernel);
std::string how_to_get_readable_image(const KernelFiles& kernel);

/// For --dump-packages: a line for each need that has a package, with tabs between the need, the package, the
/// installer's argument and each of its words.
std::vector<std::string> list_packages(const KernelFiles& kernel);

}  // namespace spile::target
