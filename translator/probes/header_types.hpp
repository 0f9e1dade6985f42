// Types and constants from C headers, for @cast(VALUE, "TYPE", "<header.h>") and @const.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "probes/image.hpp"
#include "target/kernel_files.hpp"

namespace spile::probes {

/// Compiles the headers with debug information: as a module of `kernel` would see them or, if that is null, as a
/// program would. The result has types and nothing else.
std::unique_ptr<Image> compile_headers(const std::vector<std::string>& headers, const target::KernelFiles* kernel,
                                       const target::Architecture& architecture, const target::Workspace& workspace);
/// The value of a macro or enumerator of the headers, or nothing if `name` is not an integer constant there. Only that
/// number leaves the compiler, so no C reaches a module this way.
std::optional<int64_t> compile_constant(const std::string& name, const std::vector<std::string>& headers,
                                        const target::KernelFiles* kernel, const target::Architecture& architecture,
                                        const target::Workspace& workspace);

}  // namespace spile::probes
