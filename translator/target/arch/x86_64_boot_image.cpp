// A bzImage holds a compressed ELF file.
#include <fmt/core.h>

#include <algorithm>

#include "base/archives.hpp"
#include "base/diagnostics.hpp"
#include "elf/flat_table.hpp"
#include "target/boot_image.hpp"

namespace spile::target {

std::optional<std::string> unpack_x86_64_image(std::string_view image, const std::string& path) {
  // The x86 boot protocol's header.
  constexpr size_t setup_sectors_field = 0x1f1;
  constexpr size_t signature_field = 0x202;
  constexpr size_t payload_offset_field = 0x248;
  constexpr size_t payload_length_field = 0x24c;
  constexpr size_t sector = 512;

  const std::optional<uint32_t> length = record_at<uint32_t>(image, payload_length_field);
  if (!length || image.substr(signature_field, 4) != "HdrS") return std::nullopt;
  const size_t start = (static_cast<uint8_t>(image[setup_sectors_field]) + size_t{1}) * sector +
                       record_at<uint32_t>(image, payload_offset_field).value_or(0);
  if (start + *length > image.size()) {
    throw Error("damaged-file", fmt::format("'{}' is damaged: it is cut short", path), "reinstall it");
  }
  std::string_view payload = image.substr(start, *length);
  // The unpacked size comes last. Only gzip has it as a part of its own format.
  if (!payload.starts_with("\x1f\x8b")) payload.remove_suffix(std::min(payload.size(), sizeof(uint32_t)));
  return decompress(payload, path);
}

}  // namespace spile::target
