// The formats that kernels and their modules are compressed in.
#pragma once

#include <string>
#include <string_view>

namespace spile {

/// Unpacks the gzip, xz, zstd or legacy LZ4 stream at the start of `bytes`, and ignores what follows it.
/// Anything else is returned as it is. Throws, naming `what`, if the stream is damaged.
std::string decompress(std::string_view bytes, const std::string& what);

}  // namespace spile
