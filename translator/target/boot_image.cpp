#include "target/boot_image.hpp"

#include <fmt/core.h>

#include <array>

#include "base/archives.hpp"
#include "base/diagnostics.hpp"
#include "elf/flat_table.hpp"

namespace spile::target {
namespace {

/// CONFIG_EFI_ZBOOT makes an EFI program that unpacks the image.
struct EfiZbootHeader {
  std::array<char, 4> executable_magic;
  std::array<char, 4> magic;
  uint32_t payload_offset;
  uint32_t payload_length;
};

/// The whole image, unless it is such a program.
std::string_view efi_zboot_payload(std::string_view image, const std::string& path) {
  const std::optional<EfiZbootHeader> header = record_at<EfiZbootHeader>(image, 0);
  if (!header || !image.starts_with("MZ") || header->magic != std::array{'z', 'i', 'm', 'g'}) return image;
  if (uint64_t{header->payload_offset} + header->payload_length > image.size())
    throw Error("damaged-file", fmt::format("'{}' is damaged: it is cut short", path), "reinstall it");
  // The length may leave out the unpacked size, which gzip has as a part of its format. gzip ignores what follows it.
  const std::string_view rest = image.substr(header->payload_offset);
  return rest.starts_with("\x1f\x8b") ? rest : rest.substr(0, header->payload_length);
}

}  // namespace

std::string unpack_boot_image(std::string_view image, const std::string& path) {
  if (std::optional<std::string> kernel = unpack_x86_64_image(image, path)) return std::move(*kernel);
  std::string plain = decompress(efi_zboot_payload(image, path), path);
  std::optional<std::string> kernel = unpack_arm64_image(plain, path);
  return std::move(kernel ? *kernel : plain);
}

}  // namespace spile::target
