// Content hashes for cache keys and checksums.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace spile {

/// 32 hexadecimal digits. Where one part ends and the next begins counts too.
std::string digest(const std::vector<std::string_view>& parts);
uint64_t checksum(std::string_view bytes);

}  // namespace spile
