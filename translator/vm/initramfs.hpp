// The archive that a guest boots from. guest/init.cpp is its only program.
#pragma once

#include <string>
#include <vector>

#include "target/kernel_files.hpp"

namespace spile::vm {

/// Holds those of `drivers` that are modules, and the modules that they need.
std::string make_initramfs(const target::KernelFiles& kernel, const std::vector<std::string>& drivers);

}  // namespace spile::vm
