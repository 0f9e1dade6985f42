// An arm64 Image is the kernel's memory, with no table of its parts and no word of the address that it was linked at.
// Its pointers are either in place, or left as 0 for a table of relocations to fill in.
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/diagnostics.hpp"
#include "elf/elf_writer.hpp"
#include "elf/flat_table.hpp"
#include "target/boot_image.hpp"

namespace spile::target {
namespace {

constexpr size_t magic_field = 0x38;
constexpr uint32_t magic = 0x644d5241;
constexpr uint64_t image_alignment = 2 << 20;
constexpr uint64_t lowest_address = 0xffff000000000000;
/// Any kernel has many thousands.
constexpr size_t fewest_relocations = 64;

bool is_relocation(const Elf64_Rela& entry) {
  return entry.r_info == R_AARCH64_RELATIVE && entry.r_offset >= lowest_address;
}

/// The longest run of them.
std::vector<Elf64_Rela> find_relocations(std::string_view image) {
  std::vector<Elf64_Rela> longest;
  std::vector<Elf64_Rela> run;
  for (size_t at = 0; at < image.size();) {
    const Elf64_Rela entry = record_at<Elf64_Rela>(image, at).value_or(Elf64_Rela());
    at += is_relocation(entry) ? sizeof entry : sizeof(uint64_t);
    if (is_relocation(entry)) run.push_back(entry);
    if (is_relocation(entry) && at < image.size()) continue;
    if (run.size() > longest.size()) longest.swap(run);
    run.clear();
  }
  if (longest.size() < fewest_relocations) longest.clear();
  return longest;
}

/// Some pointer leads to the first functions, which lie just after the header.
uint64_t start_from_relocations(const std::vector<Elf64_Rela>& relocations, uint64_t size) {
  const uint64_t last_place = std::ranges::max(relocations, {}, &Elf64_Rela::r_offset).r_offset;
  uint64_t lowest = last_place;
  for (const Elf64_Rela& entry : relocations) {
    const auto pointer = static_cast<uint64_t>(entry.r_addend);
    if (last_place - pointer < size) lowest = std::min(lowest, pointer);
  }
  return lowest - lowest % image_alignment;
}

/// The head of an empty list holds its own address twice. 0 if there is none.
uint64_t start_from_empty_lists(std::string_view image) {
  for (size_t at = 0; const auto head = record_at<std::array<uint64_t, 2>>(image, at); at += sizeof(uint64_t)) {
    const uint64_t start = (*head)[0] - at;
    if ((*head)[0] == (*head)[1] && start >= lowest_address && start % image_alignment == 0) return start;
  }
  return 0;
}

}  // namespace

std::optional<std::string> unpack_arm64_image(std::string_view image, const std::string& path) {
  if (record_at<uint32_t>(image, magic_field) != magic) return std::nullopt;
  const std::vector<Elf64_Rela> relocations = find_relocations(image);
  const uint64_t start =
      relocations.empty() ? start_from_empty_lists(image) : start_from_relocations(relocations, image.size());
  if (start == 0)
    throw Error("damaged-file", fmt::format("'{}' is damaged: it holds no pointers", path), "reinstall it");
  std::string memory(image);
  // The table has a copy of each pointer, which would mislead a search for the structures that hold them.
  const std::string_view table = bytes_of(relocations);
  std::fill_n(memory.data() + image.find(table), table.size(), '\0');
  for (const Elf64_Rela& entry : relocations) {
    if (entry.r_offset - start <= memory.size() - sizeof entry.r_addend)
      std::memcpy(memory.data() + (entry.r_offset - start), &entry.r_addend, sizeof entry.r_addend);
  }
  return elf_file_with(*architecture_of_machine(EM_AARCH64), ET_EXEC, {{".rodata", memory, start}});
}

}  // namespace spile::target
