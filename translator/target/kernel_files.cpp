#include "target/kernel_files.hpp"

#include <fmt/core.h>
#include <sys/utsname.h>

#include <algorithm>

#include "base/diagnostics.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace spile::target {
namespace {

KernelFiles kernel_under(const std::string& root, const std::string& release) {
  KernelFiles kernel{release, root};
  kernel.build_directory = kernel.modules_directory() + "/build";
  // The link is absolute, so under another root it would lead out of that root.
  const std::string packaged_headers = root + "/usr/src/linux-headers-" + release;
  if (!root.empty() && is_directory(packaged_headers)) kernel.build_directory = packaged_headers;
  kernel.is_running = root.empty() && release == running_release();
  return kernel;
}

KernelFiles kernel_of_build_tree(const std::string& path, const std::string& sysroot) {
  const std::optional<std::string> header = try_read_file(path + "/include/generated/utsrelease.h");
  const std::vector<std::string> pieces = split(header.value_or(""), "\"");
  if (pieces.size() < 2) {
    throw Error("no-kernel-headers", fmt::format("'{}' is not a prepared kernel build tree", path),
                "run 'make modules_prepare' there, or give -r a release such as the one that 'uname -r' prints");
  }
  KernelFiles kernel = kernel_under(sysroot, pieces[1]);
  kernel.build_directory = real_path(path);
  return kernel;
}

}  // namespace

std::string KernelFiles::config_path() const {
  return file_exists(build_directory + "/.config") ? build_directory + "/.config" : root + "/boot/config-" + release;
}

std::string KernelFiles::config() const {
  return try_read_file(config_path()).value_or("");
}

std::string running_release() {
  utsname names{};
  uname(&names);
  return names.release;
}

std::string unpacked_kernels_directory() {
  const std::string data_home = environment_variable("XDG_DATA_HOME");
  return (data_home.empty() ? environment_variable("HOME") + "/.local/share" : data_home) + "/spile/kernels";
}

std::vector<KernelFiles> available_kernels(const std::string& sysroot) {
  std::vector<KernelFiles> kernels;
  for (const std::string& release : list_directory(sysroot + "/lib/modules")) {
    kernels.push_back(kernel_under(sysroot, release));
  }
  const std::string unpacked = unpacked_kernels_directory() + "/";
  for (const std::string& release : list_directory(unpacked)) {
    if (release.starts_with('.')) continue;
    const auto same = std::find_if(kernels.begin(), kernels.end(),
                                   [&](const KernelFiles& kernel) { return kernel.release == release; });
    if (same == kernels.end()) {
      kernels.push_back(kernel_under(unpacked + release, release));
    } else if (!file_exists(same->image()) || !is_directory(same->build_directory) ||
               (is_directory(unpacked + release + "/usr/lib/debug") &&
                !file_exists(sysroot + "/usr/lib/debug/boot/vmlinux-" + release))) {
      *same = kernel_under(unpacked + release, release);
    }
  }
  std::sort(kernels.begin(), kernels.end(), [](const KernelFiles& left, const KernelFiles& right) {
    return compare_versions(left.release, right.release) < 0;
  });
  return kernels;
}

KernelFiles find_kernel(const std::string& wanted, const std::string& sysroot) {
  if (contains(wanted, "/")) return kernel_of_build_tree(wanted, sysroot);
  if (wanted.empty()) return kernel_under(sysroot, running_release());
  KernelFiles found = kernel_under(sysroot, wanted);
  for (const KernelFiles& kernel : available_kernels(sysroot)) {
    if (kernel.release == wanted) return kernel;
    if (kernel.release.starts_with(wanted + ".") || kernel.release.starts_with(wanted + "-")) found = kernel;
  }
  return found;
}

std::string config_value(const std::string& config, const std::string& option) {
  const size_t line = config.starts_with(option + "=") ? 0 : config.find("\n" + option + "=");
  if (line == std::string::npos) return {};
  const size_t start = config.find('=', line) + 1;
  const std::string value = config.substr(start, config.find('\n', start) - start);
  return value.size() >= 2 && value.starts_with('"') ? value.substr(1, value.size() - 2) : value;
}

}  // namespace spile::target
