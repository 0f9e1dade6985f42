// Which kernel a guest boots.
#pragma once

#include <string>

#include "target/kernel_files.hpp"

namespace spile::vm {

/// `wanted` is as for target::find_kernel, among the kernels with an image, headers and the drivers that a guest needs.
/// Empty means the distribution's own series, or else the oldest. Throws, saying how to get one, if there is none.
target::KernelFiles choose_guest_kernel(const std::string& wanted, const std::string& sysroot,
                                        const target::Architecture* architecture = nullptr, bool needs_headers = true);

}  // namespace spile::vm
