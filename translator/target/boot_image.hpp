// The files that boot loaders start, each in its architecture's form.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace spile::target {

/// The kernel inside, as an ELF file. If it was none, all of it is in one section, .rodata.
std::string unpack_boot_image(std::string_view image, const std::string& path);

// In target/arch. These give nothing for an image of another form, and throw for a damaged one.
std::optional<std::string> unpack_x86_64_image(std::string_view image, const std::string& path);
std::optional<std::string> unpack_arm64_image(std::string_view image, const std::string& path);

}  // namespace spile::target
