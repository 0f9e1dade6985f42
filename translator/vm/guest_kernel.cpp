#include "vm/guest_kernel.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <optional>

#include "base/diagnostics.hpp"
#include "base/files.hpp"
#include "base/installation.hpp"
#include "base/text.hpp"

namespace spile::vm {
namespace {

std::optional<std::string> why_unfit(const target::KernelFiles& kernel) {
  if (access(kernel.image().c_str(), R_OK) != 0) return fmt::format("there is no readable '{}'", kernel.image());
  if (!is_directory(kernel.build_directory)) return "its headers are missing";
  const std::string config = kernel.config();
  for (const char* option : {"CONFIG_MODULES", "CONFIG_DEVTMPFS", "CONFIG_VIRTIO_PCI", "CONFIG_VIRTIO_CONSOLE",
                             "CONFIG_VIRTIO_FS", "CONFIG_OVERLAY_FS"}) {
    if (target::config_value(config, option).empty()) return fmt::format("it was built without {}", option);
  }
  return std::nullopt;
}

std::string series_of(const std::string& release) {
  std::vector<std::string> numbers = split(release, ".-+");
  numbers.resize(2);
  return join(numbers, ".");
}

std::string how_to_fetch() {
  return fmt::format("'{} [SERIES]' downloads and unpacks one of Debian's, and installs nothing",
                     installed_helper("fetch-kernel"));
}

}  // namespace

target::KernelFiles choose_guest_kernel(const std::string& wanted, const std::string& sysroot) {
  std::optional<target::KernelFiles> chosen;
  for (const target::KernelFiles& kernel : target::available_kernels(sysroot)) {
    const bool matches =
        wanted.empty() ? !chosen || series_of(chosen->release) == series_of(kernel.release)
                       : (kernel.release + ".").starts_with(wanted + ".") || kernel.release.starts_with(wanted + "-");
    if (matches && !why_unfit(kernel) && !(chosen && chosen->release == wanted)) chosen = kernel;
  }
  if (!chosen && wanted.empty()) {
    throw Error("no-guest-kernel", "no kernel on this machine has the image and headers that a guest needs",
                how_to_fetch());
  }
  if (!chosen) chosen = target::find_kernel(wanted, sysroot);
  if (const std::optional<std::string> cause = why_unfit(*chosen)) {
    throw Error("no-guest-kernel", fmt::format("a guest cannot boot Linux {}: {}", chosen->release, *cause),
                how_to_fetch());
  }
  // Even with this machine's release, the guest has its own modules and addresses.
  chosen->is_running = false;
  return *chosen;
}

}  // namespace spile::vm
