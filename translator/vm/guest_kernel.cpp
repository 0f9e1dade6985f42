#include "vm/guest_kernel.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <optional>

#include "base/diagnostics.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "target/packages.hpp"

namespace spile::vm {
namespace {

struct Flaw {
  std::string cause;
  std::string remedy;  ///< Empty if only another kernel will do.
};

bool is_readable(const std::string& path) {
  return access(path.c_str(), R_OK) == 0;
}

std::optional<Flaw> flaw_of(const target::KernelFiles& kernel, bool needs_headers) {
  if (!is_readable(kernel.image())) {
    return Flaw{target::why_image_is_unreadable(kernel),
                file_exists(kernel.image()) ? target::how_to_get_readable_image(kernel) : ""};
  }
  if (needs_headers && !is_directory(kernel.build_directory))
    return Flaw{"its headers are missing",
                target::how_to_install(target::Need::kernel_headers, kernel) + "; or use --runtime=bpf"};
  const std::string config = kernel.config();
  for (const char* option : {"CONFIG_MODULES", "CONFIG_DEVTMPFS", "CONFIG_VIRTIO_PCI", "CONFIG_VIRTIO_CONSOLE",
                             "CONFIG_VIRTIO_FS", "CONFIG_OVERLAY_FS"}) {
    if (target::config_value(config, option).empty()) return Flaw{fmt::format("it was built without {}", option)};
  }
  return std::nullopt;
}

std::string how_to_fetch(const target::Architecture& architecture) {
  return fmt::format("'{} [SERIES]' downloads and unpacks one of Debian's, and installs nothing",
                     target::fetch_command(architecture));
}

/// Fetching another series to try a script on should not change the default.
void put_default_first(std::vector<target::KernelFiles>& kernels, const std::string& sysroot) {
  const std::string own = target::Distribution::under(sysroot).own_series();
  const auto rank = [&](const target::KernelFiles& kernel) {
    return std::pair(kernel.flavour() == "rt", kernel.series() != own);
  };
  std::stable_sort(kernels.begin(), kernels.end(), [&](const auto& left, const auto& right) {
    return rank(left) != rank(right) ? rank(left) < rank(right) : compare_versions(left.series(), right.series()) < 0;
  });
}

}  // namespace

target::KernelFiles choose_guest_kernel(const std::string& wanted, const std::string& sysroot,
                                        const target::Architecture* architecture, bool needs_headers) {
  const std::string fetching = how_to_fetch(architecture ? *architecture : target::own_architecture());
  std::vector<target::KernelFiles> kernels = target::matching_kernels(wanted, sysroot, architecture);
  if (wanted.empty()) {
    put_default_first(kernels, sysroot);
  } else if (kernels.empty()) {
    kernels.push_back(target::find_kernel(wanted, sysroot, architecture));
  }
  for (target::KernelFiles& kernel : kernels) {
    // Even with this machine's release, the guest has its own modules and addresses.
    kernel.is_running = false;
    if (!flaw_of(kernel, needs_headers)) return kernel;
  }
  for (const target::KernelFiles& kernel : kernels) {
    const Flaw flaw = flaw_of(kernel, needs_headers).value_or(Flaw());
    if (wanted.empty() && flaw.remedy.empty()) continue;
    throw Error("no-guest-kernel", fmt::format("a guest cannot boot Linux {}: {}", kernel.release, flaw.cause),
                flaw.remedy.empty() ? fetching : flaw.remedy + "; or " + fetching);
  }
  throw Error("no-guest-kernel", "no kernel on this machine has the image and headers that a guest needs", fetching);
}

}  // namespace spile::vm
