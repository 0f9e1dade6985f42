// ELF's records in their 64-bit form, whichever class the file has.
#pragma once

#include <elf.h>

#include <optional>
#include <string_view>
#include <vector>

#include "elf/elf_file.hpp"

namespace spile::target {

/// Nothing if the image is cut short.
std::optional<Elf64_Ehdr> file_header_of(std::string_view image);

// These take the bytes of a table, and give nothing past its end.
std::optional<Elf64_Phdr> program_header_in(const ElfFile& file, std::string_view table, uint64_t index);
std::optional<Elf64_Sym> symbol_in(const ElfFile& file, std::string_view table, uint64_t index);
std::optional<Elf64_Dyn> dynamic_entry_in(const ElfFile& file, std::string_view table, uint64_t index);

struct CompressedSection {
  uint32_t method;
  std::string_view bytes;
};
std::optional<CompressedSection> compressed_section_in(const ElfFile& file, std::string_view packed);

struct Relocation {
  uint32_t type;
  uint32_t symbol;
  /// An address or, in a relocatable file, an offset in the section that the table patches.
  uint64_t place;
  int64_t addend;
};

/// Empty unless the section is a table of relocations. Addends that the table lacks are read from their places.
std::vector<Relocation> relocations_in(const ElfFile& file, const Section& table);

}  // namespace spile::target
