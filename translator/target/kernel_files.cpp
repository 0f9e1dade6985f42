#include "target/kernel_files.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "base/archives.hpp"
#include "base/diagnostics.hpp"
#include "base/files.hpp"
#include "base/installation.hpp"
#include "base/text.hpp"
#include "elf/debug_file.hpp"
#include "elf/dynamic_linking.hpp"

namespace spile::target {
namespace {

constexpr const char* live_config = "/proc/config.gz";

/// If none exists, the first, for a message to name.
std::string first_existing(const std::vector<std::string>& paths) {
  const auto found = std::find_if(paths.begin(), paths.end(), file_exists);
  return found == paths.end() ? paths.front() : *found;
}

/// A root that was made by unpacking packages may lack the link from /lib to /usr/lib.
std::vector<std::string> module_roots(const std::string& root) {
  return {root + "/lib/modules", root + "/usr/lib/modules"};
}

std::string find_headers(const KernelFiles& kernel) {
  const std::string link = kernel.modules_directory() + "/build";
  const std::string of_debian = kernel.root + "/usr/src/linux-headers-" + kernel.release;
  const std::string of_fedora = kernel.root + "/usr/src/kernels/" + kernel.release;
  if (kernel.root.empty()) return first_existing({link, of_debian, of_fedora});
  // The link may be absolute, and would then lead out of the root.
  for (const std::string& path : {of_debian, of_fedora, real_path_under(kernel.root, link)}) {
    if (is_directory(path)) return path;
  }
  return link;
}

/// A configuration's heading has a line such as "# Linux/arm64 6.12.0 Kernel Configuration". That of x86 says "x86".
const Architecture* architecture_of(const KernelFiles& kernel, const Architecture* otherwise) {
  constexpr size_t heading_bytes = 256;
  const FileDescriptor file(open(kernel.config_path().c_str(), O_RDONLY | O_CLOEXEC));
  std::string heading(heading_bytes, ' ');
  if (read(file.get(), heading.data(), heading.size()) <= 0) return otherwise;
  for (const std::string& word : split(heading, " \n")) {
    if (!word.starts_with("Linux/")) continue;
    const std::string name = base_name(word);
    if (const Architecture* found = architecture_named(name == "x86" ? "x86_64" : name)) return found;
  }
  return otherwise;
}

KernelFiles kernel_under(const std::string& root, const std::string& release) {
  KernelFiles kernel{release, root};
  kernel.build_directory = find_headers(kernel);
  kernel.architecture = architecture_of(kernel, kernel.architecture);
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
  kernel.architecture = architecture_of(kernel, kernel.architecture);
  return kernel;
}

/// Where it is not installed, as in the guest of a kernel that was fetched, the fetched headers serve.
KernelFiles running_kernel(const std::string& sysroot) {
  KernelFiles kernel = kernel_under(sysroot, running_release());
  if (!kernel.is_running || is_directory(kernel.build_directory)) return kernel;
  const KernelFiles fetched = kernel_under(unpacked_kernels_directory() + "/" + kernel.release, kernel.release);
  return is_directory(fetched.build_directory) ? fetched : kernel;
}

bool is_named_by(const KernelFiles& kernel, const std::string& wanted) {
  const auto starts_with = [&](const std::string& start) {
    return kernel.release.starts_with(start) &&
           (kernel.release == start || contains(".-+", kernel.release.substr(start.size(), 1)));
  };
  const std::string ending = "-" + kernel.flavour();
  return wanted.empty() || starts_with(wanted) ||
         (wanted.ends_with(ending) && starts_with(wanted.substr(0, wanted.size() - ending.size())));
}

/// Only Debian's generic kernel gives way to its cloud one. A kernel of one's own, such as the checked one, does not.
int rank_of(const KernelFiles& kernel) {
  if (kernel.flavour() == "rt") return 2;
  return kernel.flavour() == "generic" && kernel.release.ends_with(fmt::format("-{}", kernel.architecture->debian_name))
             ? 1
             : 0;
}

std::string data_directory() {
  const std::string data_home = environment_variable("XDG_DATA_HOME");
  return (data_home.empty() ? environment_variable("HOME") + "/.local/share" : data_home) + "/spile";
}

/// A kernel of which no file is here is taken to be for the architecture that was asked for.
KernelFiles checked(KernelFiles kernel, const Architecture* wanted) {
  if (!wanted) return kernel;
  kernel.architecture = architecture_of(kernel, wanted);
  kernel.is_running = kernel.is_running && !kernel.is_foreign();
  if (kernel.architecture == wanted) return kernel;
  throw Error(
      "wrong-architecture",
      fmt::format("Linux {} is for {}, and not for {}", kernel.release, kernel.architecture->title, wanted->title),
      "leave out -a, or choose another kernel with -r");
}

}  // namespace

std::string KernelFiles::image() const {
  const std::vector<std::string> paths{root + "/boot/vmlinuz-" + release, modules_directory() + "/vmlinuz"};
  for (const std::string& path : paths) {
    if (access(path.c_str(), R_OK) == 0) return path;
  }
  return first_existing(paths);
}

std::string KernelFiles::modules_directory() const {
  std::vector<std::string> paths = module_roots(root);
  for (std::string& path : paths) path += "/" + release;
  return first_existing(paths);
}

std::string KernelFiles::config_path() const {
  std::vector<std::string> paths{build_directory + "/.config", root + "/boot/config-" + release,
                                 modules_directory() + "/config"};
  if (is_running) paths.emplace_back(live_config);
  return first_existing(paths);
}

std::string KernelFiles::config() const {
  const std::string path = config_path();
  return decompress(try_read_file(path).value_or(""), path);
}

std::vector<std::string> KernelFiles::debug_file_candidates() const {
  std::vector<std::string> paths{build_directory + "/vmlinux"};
  for (const std::string& directory : debug_directories(root)) {
    paths.push_back(fmt::format("{}/boot/vmlinux-{}", directory, release));
    for (const std::string& modules : module_roots(directory))
      paths.push_back(fmt::format("{}/{}/vmlinux", modules, release));
  }
  paths.push_back(fmt::format("{}/boot/vmlinux-{}", root, release));
  return paths;
}

std::string KernelFiles::debug_file() const {
  for (const std::string& path : debug_file_candidates()) {
    try {
      if (file_exists(path) && ElfFile(path).has_dwarf()) return path;
    } catch (const Error&) {
      continue;  // A damaged file is as good as none.
    }
  }
  return {};
}

bool KernelFiles::is_unpacked() const {
  return root == unpacked_kernels_directory() + "/" + release;
}

std::string KernelFiles::series() const {
  std::vector<std::string> numbers = split(release, ".-+");
  numbers.resize(2);
  return join(numbers, ".");
}

std::string KernelFiles::flavour() const {
  for (const std::string& word : split(release, ".-+")) {
    if (word == "cloud") return word;
    if (word == "rt" || word == "realtime" || glob_match("rt[0-9]*", word)) return "rt";
  }
  return "generic";
}

std::string unpacked_kernels_directory() {
  return data_directory() + "/kernels";
}

std::string guest_root(const Architecture& architecture) {
  return fmt::format("{}/guests/{}", data_directory(), architecture.debian_name);
}

std::vector<KernelFiles> available_kernels(const std::string& sysroot) {
  std::vector<KernelFiles> kernels;
  std::set<std::string> installed;
  for (const std::string& folder : module_roots(sysroot)) {
    for (const std::string& release : list_directory(folder)) installed.insert(release);
  }
  kernels.reserve(installed.size());
  for (const std::string& release : installed) kernels.push_back(kernel_under(sysroot, release));
  const std::string unpacked = unpacked_kernels_directory() + "/";
  for (const std::string& release : list_directory(unpacked)) {
    if (release.starts_with('.')) continue;
    const auto same = std::find_if(kernels.begin(), kernels.end(),
                                   [&](const KernelFiles& kernel) { return kernel.release == release; });
    if (same == kernels.end()) {
      kernels.push_back(kernel_under(unpacked + release, release));
    } else if (access(same->image().c_str(), R_OK) != 0 || !is_directory(same->build_directory) ||
               (is_directory(unpacked + release + "/usr/lib/debug") && same->debug_file().empty())) {
      *same = kernel_under(unpacked + release, release);
    }
  }
  std::sort(kernels.begin(), kernels.end(), [](const KernelFiles& left, const KernelFiles& right) {
    return compare_versions(left.release, right.release) < 0;
  });
  return kernels;
}

std::vector<KernelFiles> matching_kernels(const std::string& wanted, const std::string& sysroot,
                                          const Architecture* architecture) {
  std::vector<KernelFiles> kernels = available_kernels(sysroot);
  std::erase_if(kernels, [&](const KernelFiles& kernel) {
    if (!architecture && kernel.release == wanted) return false;
    return !is_named_by(kernel, wanted) || kernel.architecture != (architecture ? architecture : &own_architecture());
  });
  std::reverse(kernels.begin(), kernels.end());
  const auto order = [&](const KernelFiles& kernel) { return std::pair(kernel.release != wanted, rank_of(kernel)); };
  std::stable_sort(kernels.begin(), kernels.end(),
                   [&](const KernelFiles& left, const KernelFiles& right) { return order(left) < order(right); });
  return kernels;
}

KernelFiles find_kernel(const std::string& wanted, const std::string& sysroot, const Architecture* architecture) {
  if (contains(wanted, "/")) return checked(kernel_of_build_tree(wanted, sysroot), architecture);
  if (wanted.empty() && (!architecture || architecture == &own_architecture())) return running_kernel(sysroot);
  const std::vector<KernelFiles> kernels = matching_kernels(wanted, sysroot, architecture);
  if (!kernels.empty()) return kernels.front();
  if (!wanted.empty()) return checked(kernel_under(sysroot, wanted), architecture);
  // Passes 1 to 3 may need none of its files.
  KernelFiles unknown = kernel_under(unpacked_kernels_directory() + "/" + running_release(), running_release());
  unknown.architecture = architecture;
  return unknown;
}

std::string config_value(const std::string& config, const std::string& option) {
  const size_t line = config.starts_with(option + "=") ? 0 : config.find("\n" + option + "=");
  if (line == std::string::npos) return {};
  const size_t start = config.find('=', line) + 1;
  const std::string value = config.substr(start, config.find('\n', start) - start);
  return value.size() >= 2 && value.starts_with('"') ? value.substr(1, value.size() - 2) : value;
}

}  // namespace spile::target
