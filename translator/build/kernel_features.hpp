// kernel_features.h, which tells runtime/linux/compat what one kernel has.
#pragma once

#include <string>
#include <vector>

#include "build/tools.hpp"
#include "target/kernel_support.hpp"

namespace spile::build {

/// In the specimen's folder.
constexpr const char* kernel_features_header = "runtime/kernel_features.h";

/// Writes the trials into `directory`, and returns the lines of Kbuild that run them and make the header. These
/// need `header` to be set to the precompiled header.
std::string lay_out_trials(const std::string& directory, const RuntimeSources& sources,
                           const target::KernelSupport& support);

/// The runtime's files, less those of the parts that the kernel cannot support.
std::vector<std::string> supported_stems(const RuntimeSources& sources, const target::KernelSupport& support);

}  // namespace spile::build
