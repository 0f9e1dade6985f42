// Rust's symbols, in its legacy scheme and in v0.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace spile::target {

/// The path, without hashes. Nothing if `symbol` is not Rust's.
std::optional<std::string> demangled_rust_name(std::string_view symbol);

}  // namespace spile::target
