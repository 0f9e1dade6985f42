#include "target/packages.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "base/files.hpp"
#include "base/installation.hpp"
#include "base/text.hpp"
#include "elf/dynamic_linking.hpp"

namespace spile::target {
namespace {

template <typename Value>
using ForEachFamily = std::array<Value, Distribution::unknown>;

struct Row {
  Need need;
  const char* key;
  const char* description;
  /// {0} is what the distribution calls this kind of kernel, and {1} is its release.
  /// {2} is Debian's name for QEMU's family of its processor, and {3} is the others'.
  ForEachFamily<const char*> names;
};

// clang-format off
constexpr ForEachFamily<const char*> family_ids{"debian", "ubuntu", "fedora", "rhel", "arch"};
const std::vector<Row> rows{
    {Need::kernel_image, "image", "the image of Linux {1}", {"linux-image-{1}", "linux-image-{1}", "{0}-core-{1}", "{0}-core-{1}", "{0}"}},
    {Need::kernel_headers, "headers", "the headers of Linux {1}", {"linux-headers-{1}", "linux-headers-{1}", "{0}-devel-{1}", "{0}-devel-{1}", "{0}-headers"}},
    {Need::kernel_debug_file, "debug", "the debug information of Linux {1}", {"linux-image-{1}-dbg", "linux-image-{1}-dbgsym", "{0}-debuginfo-{1}", "{0}-debuginfo-{1}", ""}},
    {Need::compiler, "compiler", "gcc", {"gcc", "gcc", "gcc", "gcc", "gcc"}},
    {Need::c_headers, "c-headers", "the C library's headers", {"libc6-dev", "libc6-dev", "glibc-devel", "glibc-devel", "glibc"}},
    {Need::make, "make", "make", {"make", "make", "make", "make", "make"}},
    {Need::linker, "linker", "binutils", {"binutils", "binutils", "binutils", "binutils", "binutils"}},
    {Need::emulator, "emulator", "QEMU", {"qemu-system-{2}", "qemu-system-{2}", "qemu-system-{3}-core", "qemu-kvm-core", "qemu-system-{3}"}},
    {Need::file_server, "file-server", "virtiofsd", {"virtiofsd", "virtiofsd", "virtiofsd", "virtiofsd", "virtiofsd"}},
    {Need::group_mapper, "group-mapper", "newgidmap", {"uidmap", "uidmap", "shadow-utils", "shadow-utils", "shadow"}},
    {Need::module_tools, "module-tools", "kmod", {"kmod", "kmod", "kmod", "kmod", "kmod"}},
    {Need::xz, "xz", "xz", {"xz-utils", "xz-utils", "xz", "xz", "xz"}},
};
constexpr ForEachFamily<const char*> numbered_gcc{"gcc-{}", "gcc-{}", "gcc{}", "gcc-toolset-{}-gcc", "gcc{}"};
constexpr ForEachFamily<const char*> debug_packages{"-dbgsym or -dbg", "-dbgsym", "-debuginfo", "-debuginfo", "-debug"};

struct Installer {
  const char* typed;
  const char* unattended;
  const char* debug_option = "";  ///< Switches on the repositories of debug packages.
};

// Unlike apt, apt-get takes a name that it does not know for a regular expression, and a release is full of . and +.
constexpr Installer apt{"apt install", "apt-get install -y --no-install-recommends -o APT::Cmd::Pattern-Only=true"};
constexpr ForEachFamily<Installer> installers{{
    apt,
    apt,
    {"dnf install", "dnf install -y", "--enablerepo=fedora-debuginfo,updates-debuginfo"},
    {"dnf install", "dnf install -y", "--enablerepo=*baseos-debug*"},
    {"pacman -S", "pacman -S --needed --noconfirm"},
}};
// clang-format on

const Row& row_of(Need need) {
  return *std::find_if(rows.begin(), rows.end(), [&](const Row& row) { return row.need == need; });
}

bool uses_apt(const Distribution& distribution) {
  return distribution.family == Distribution::debian || distribution.family == Distribution::ubuntu;
}

Distribution distribution_of(const KernelFiles& kernel) {
  return Distribution::under(kernel.is_unpacked() ? "" : kernel.root);
}

/// "5.14.0-427.el9.x86_64+rt" is kernel-rt's 5.14.0-427.el9.x86_64.
std::pair<std::string, std::string> rpm_kind_and_release(const std::string& release) {
  const size_t plus = release.find('+');
  if (plus != std::string::npos && plus + 1 < release.size())
    return {"kernel-" + release.substr(plus + 1), release.substr(0, plus)};
  if (contains(release, "uek.")) return {"kernel-uek", release};
  return {contains(release, ".rt") ? "kernel-rt" : "kernel", release};
}

/// The package records its name. Without it, "6.6.58-1-lts" is linux-lts: the words after the last number.
std::string arch_kind(const KernelFiles& kernel) {
  const std::string recorded(trim(try_read_file(kernel.modules_directory() + "/pkgbase").value_or("")));
  if (!recorded.empty()) return recorded;
  return "linux" + kernel.release.substr(kernel.release.find_last_of("0123456789") + 1);
}

std::string name_of(Need need, const Distribution& distribution, const KernelFiles& kernel) {
  if (distribution.family == Distribution::unknown) return {};
  // QEMU 7 and earlier bring their own virtiofsd.
  if (need == Need::file_server && uses_apt(distribution) &&
      (distribution.version == "12" || distribution.version == "22.04")) {
    return "qemu-system-common";
  }
  std::pair<std::string, std::string> words{"", kernel.release};
  if (distribution.family == Distribution::arch) {
    words.first = arch_kind(kernel);
  } else if (!uses_apt(distribution)) {
    words = rpm_kind_and_release(kernel.release);
  }
  const bool is_arm = kernel.architecture->elf_machine == EM_AARCH64;
  return fmt::format(fmt::runtime(row_of(need).names[distribution.family]), words.first, words.second,
                     is_arm ? "arm" : "x86", is_arm ? "aarch64" : "x86");
}

Package package_named(const std::string& name, Need need, const Distribution& distribution, bool is_typed) {
  if (name.empty()) return {};
  const Installer& installer = installers[distribution.family];
  Package package{name, split(is_typed ? installer.typed : installer.unattended, " "), name};
  if (need == Need::kernel_debug_file && *installer.debug_option != '\0')
    package.installer.emplace_back(installer.debug_option);
  // To apt, a last + or - says whether to install or to remove the package that the rest names.
  if (uses_apt(distribution) && (name.ends_with('+') || name.ends_with('-'))) package.argument += '+';
  return package;
}

std::string hint_for(const std::string& name, Need need, const Distribution& distribution, const std::string& what) {
  const Package package = package_named(name, need, distribution, true);
  if (package.name.empty()) return "install this system's package of " + what;
  return fmt::format("run 'sudo {} {}'", replace_all(join(package.installer, " "), "*", "\\*"), package.argument);
}

}  // namespace

Distribution Distribution::under(const std::string& root) {
  std::optional<std::string> text = try_read_file(real_path_under(root, root + "/etc/os-release"));
  if (!text) text = try_read_file(root + "/usr/lib/os-release");
  if (!text) return root.empty() ? Distribution() : under("");
  std::map<std::string, std::string> fields;
  for (const std::string& line : split(*text, "\n")) {
    const size_t equals = line.find('=');
    if (equals != std::string::npos) fields[line.substr(0, equals)] = join(split(line.substr(equals + 1), "\"'"), "");
  }
  // The closest relative comes first.
  for (const std::string& id : split(fields["ID"] + " " + fields["ID_LIKE"], " ")) {
    const auto* known = std::find(family_ids.begin(), family_ids.end(), id);
    if (known == family_ids.end()) continue;
    const auto family = static_cast<Family>(known - family_ids.begin());
    // Oracle's rebuild of RHEL names only Fedora as its relative.
    if (family == fedora && fields["PLATFORM_ID"].starts_with("platform:el")) return {rhel};
    return {family, id == fields["ID"] ? fields["VERSION_ID"] : ""};
  }
  return {};
}

std::string Distribution::own_series() const {
  if (family == debian && version == "12") return "6.1";
  return family == debian && version == "13" ? "6.12" : "";
}

Package package_for(Need need, const KernelFiles& kernel) {
  const Distribution distribution = distribution_of(kernel);
  return package_named(name_of(need, distribution, kernel), need, distribution, false);
}

std::string fetch_command(const Architecture& architecture) {
  return installed_helper("fetch-kernel") +
         (&architecture == &own_architecture() ? "" : fmt::format(" -a {}", architecture.name));
}

std::string how_to_install(Need tool) {
  return how_to_install(tool, {});
}

std::string how_to_install(Need file, const KernelFiles& kernel) {
  if (kernel.is_unpacked() && file <= Need::kernel_debug_file) {
    if (!is_directory(kernel.root)) return fmt::format("run '{}'", fetch_command(*kernel.architecture));
    return fmt::format("run '{} {}{}-{}'", fetch_command(*kernel.architecture),
                       file == Need::kernel_debug_file ? "--debug " : "", kernel.series(), kernel.flavour());
  }
  const Distribution distribution = distribution_of(kernel);
  const bool is_debug_file = file == Need::kernel_debug_file;
  if (is_debug_file && distribution.family == Distribution::arch)
    return "Arch has no debug package of its kernels, so give -r a build tree with DWARF";
  const std::string hint = hint_for(name_of(file, distribution, kernel), file, distribution,
                                    fmt::format(fmt::runtime(row_of(file).description), "", kernel.release));
  return is_debug_file && distribution.family == Distribution::ubuntu
             ? "add ddebs.ubuntu.com to apt's sources and " + hint
             : hint;
}

std::string how_to_install_compiler(const std::string& program) {
  const Distribution distribution = Distribution::under("");
  const std::string file = base_name(program);
  const size_t dash = file.rfind("gcc-");
  std::string name;
  if (distribution.family == Distribution::unknown) {
    name = "";
  } else if (contains(file, "-linux-gnu-gcc") && !file.starts_with(own_architecture().triplet)) {
    const std::string triplet = file.substr(0, file.find("-gcc"));
    name = distribution.family == Distribution::arch ? triplet + "-gcc" : "gcc-" + triplet;
    if (uses_apt(distribution)) name = replace_all(name, "_", "-");
  } else if (dash != std::string::npos) {
    name = fmt::format(fmt::runtime(numbered_gcc[distribution.family]), file.substr(dash + 4));
  } else {
    name = file.ends_with("gcc") || file == "cc" ? "gcc" : file;
  }
  return hint_for(name, Need::compiler, distribution, file);
}

std::string how_to_install_debug_package(const std::string& root) {
  const Distribution::Family family = Distribution::under(root).family;
  return fmt::format("install its package's {} package",
                     family == Distribution::unknown ? "debug" : debug_packages[family]);
}

std::string why_image_is_unreadable(const KernelFiles& kernel) {
  if (!file_exists(kernel.image())) return fmt::format("there is no readable '{}'", kernel.image());
  const bool is_ubuntu = distribution_of(kernel).family == Distribution::ubuntu;
  return fmt::format("this user may not read '{}'{}", kernel.image(),
                     is_ubuntu ? ", as Ubuntu lets only root read a kernel's image" : "");
}

std::string how_to_get_readable_image(const KernelFiles& kernel) {
  if (!file_exists(kernel.image())) return how_to_install(Need::kernel_image, kernel);
  return fmt::format("run stap as root, or run 'sudo chmod a+r {}'", kernel.image());
}

std::vector<std::string> list_packages(const KernelFiles& kernel) {
  std::vector<std::string> lines;
  for (const Row& row : rows) {
    const Package package = package_for(row.need, kernel);
    if (package.name.empty()) continue;
    lines.push_back(join({row.key, package.name, package.argument, join(package.installer, "\t")}, "\t"));
  }
  return lines;
}

}  // namespace spile::target
