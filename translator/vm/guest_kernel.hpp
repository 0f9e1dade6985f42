// Which kernel a guest boots.
#pragma once

#include <string>

#include "target/kernel_files.hpp"

namespace spile::vm {

/// `wanted` is as for target::find_kernel, except that empty means the newest release of the oldest series that has
/// an image, headers and the drivers that a guest needs. Throws, saying how to get one, if there is none.
target::KernelFiles choose_guest_kernel(const std::string& wanted, const std::string& sysroot);

}  // namespace spile::vm
