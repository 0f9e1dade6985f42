#include "elf/elf_writer.hpp"

#include "elf/flat_table.hpp"

namespace spile::target {
namespace {

template <typename FileHeader, typename SectionHeader>
std::string write(uint8_t elf_class, uint16_t machine, uint16_t type, std::vector<NewSection> sections) {
  using Word = decltype(SectionHeader::sh_addr);
  constexpr std::string_view table_of_names = ".shstrtab";
  StringPool names;
  for (const NewSection& section : sections) names.add(section.name);
  names.add(table_of_names);
  sections.push_back({table_of_names, names.bytes()});

  std::string file(sizeof(FileHeader), '\0');
  std::vector<SectionHeader> headers(1);
  for (const NewSection& section : sections) {
    headers.push_back({.sh_name = names.add(section.name),
                       .sh_type = static_cast<uint32_t>(section.name == table_of_names ? SHT_STRTAB : SHT_PROGBITS),
                       .sh_flags = static_cast<Word>(section.address == 0 ? 0 : SHF_ALLOC),
                       .sh_addr = static_cast<Word>(section.address),
                       .sh_offset = static_cast<Word>(file.size()),
                       .sh_size = static_cast<Word>(section.bytes.size())});
    file += section.bytes;
  }
  file.resize(file.size() + alignof(SectionHeader) - file.size() % alignof(SectionHeader));
  const FileHeader header{.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, elf_class, ELFDATA2LSB, EV_CURRENT},
                          .e_type = type,
                          .e_machine = machine,
                          .e_version = EV_CURRENT,
                          .e_shoff = static_cast<Word>(file.size()),
                          .e_ehsize = sizeof(FileHeader),
                          .e_shentsize = sizeof(SectionHeader),
                          .e_shnum = static_cast<uint16_t>(headers.size()),
                          .e_shstrndx = static_cast<uint16_t>(headers.size() - 1)};
  std::memcpy(file.data(), &header, sizeof header);
  file += bytes_of(headers);
  return file;
}

}  // namespace

std::string elf_file_with(const Architecture& architecture, uint16_t type, std::vector<NewSection> sections) {
  if (architecture.word_bytes == sizeof(uint32_t))
    return write<Elf32_Ehdr, Elf32_Shdr>(ELFCLASS32, architecture.elf_machine, type, std::move(sections));
  return write<Elf64_Ehdr, Elf64_Shdr>(ELFCLASS64, architecture.elf_machine, type, std::move(sections));
}

}  // namespace spile::target
