#include "elf/elf_records.hpp"

#include <algorithm>

#include "elf/flat_table.hpp"

namespace spile::target {
namespace {

bool is_narrow(std::string_view image) {
  return record_at<uint8_t>(image, EI_CLASS) == ELFCLASS32;
}

Elf64_Ehdr widened(const Elf32_Ehdr& h) {
  Elf64_Ehdr wide{{},        h.e_type,   h.e_machine,   h.e_version, h.e_entry,     h.e_phoff, h.e_shoff,
                  h.e_flags, h.e_ehsize, h.e_phentsize, h.e_phnum,   h.e_shentsize, h.e_shnum, h.e_shstrndx};
  std::ranges::copy(h.e_ident, wide.e_ident);
  return wide;
}

Elf64_Phdr widened(const Elf32_Phdr& p) {
  return {p.p_type, p.p_flags, p.p_offset, p.p_vaddr, p.p_paddr, p.p_filesz, p.p_memsz, p.p_align};
}

Elf64_Sym widened(const Elf32_Sym& s) {
  return {s.st_name, s.st_info, s.st_other, s.st_shndx, s.st_value, s.st_size};
}

Elf64_Dyn widened(const Elf32_Dyn& entry) {
  return {entry.d_tag, {entry.d_un.d_val}};
}

template <typename Narrow, typename Wide>
std::optional<Wide> entry_in(std::string_view image, std::string_view table, uint64_t index) {
  if (!is_narrow(image)) return record_at<Wide>(table, index * sizeof(Wide));
  const std::optional<Narrow> entry = record_at<Narrow>(table, index * sizeof(Narrow));
  return entry ? std::optional(widened(*entry)) : std::nullopt;
}

int64_t addend_in_place(const ElfFile& file, const Section& table, uint64_t place) {
  if (!file.is_relocatable()) return record_at<int32_t>(file.bytes_at(place), 0).value_or(0);
  if (table.info >= file.sections().size()) return 0;
  return record_at<int32_t>(file.contents(file.sections()[table.info]), place).value_or(0);
}

}  // namespace

std::optional<Elf64_Ehdr> file_header_of(std::string_view image) {
  return entry_in<Elf32_Ehdr, Elf64_Ehdr>(image, image, 0);
}

std::optional<Elf64_Phdr> program_header_in(const ElfFile& file, std::string_view table, uint64_t index) {
  return entry_in<Elf32_Phdr, Elf64_Phdr>(file.image(), table, index);
}

std::optional<Elf64_Sym> symbol_in(const ElfFile& file, std::string_view table, uint64_t index) {
  return entry_in<Elf32_Sym, Elf64_Sym>(file.image(), table, index);
}

std::optional<Elf64_Dyn> dynamic_entry_in(const ElfFile& file, std::string_view table, uint64_t index) {
  return entry_in<Elf32_Dyn, Elf64_Dyn>(file.image(), table, index);
}

std::optional<CompressedSection> compressed_section_in(const ElfFile& file, std::string_view packed) {
  const size_t header_bytes = is_narrow(file.image()) ? sizeof(Elf32_Chdr) : sizeof(Elf64_Chdr);
  if (packed.size() < header_bytes) return std::nullopt;
  return CompressedSection{record_at<uint32_t>(packed, 0).value_or(0), packed.substr(header_bytes)};
}

std::vector<Relocation> relocations_in(const ElfFile& file, const Section& table) {
  // Each architecture that is known uses the one form that goes with its class.
  const bool has_addends = !is_narrow(file.image());
  if (table.type != (has_addends ? SHT_RELA : SHT_REL)) return {};
  const std::string_view bytes = file.contents(table);
  std::vector<Relocation> relocations;
  if (has_addends) {
    for (uint64_t at = 0; const auto entry = record_at<Elf64_Rela>(bytes, at); at += sizeof(Elf64_Rela)) {
      relocations.push_back({static_cast<uint32_t>(ELF64_R_TYPE(entry->r_info)),
                             static_cast<uint32_t>(ELF64_R_SYM(entry->r_info)), entry->r_offset, entry->r_addend});
    }
    return relocations;
  }
  for (uint64_t at = 0; const auto entry = record_at<Elf32_Rel>(bytes, at); at += sizeof(Elf32_Rel)) {
    relocations.push_back({ELF32_R_TYPE(entry->r_info), ELF32_R_SYM(entry->r_info), entry->r_offset,
                           addend_in_place(file, table, entry->r_offset)});
  }
  return relocations;
}

}  // namespace spile::target
