#include "target/module_file.hpp"

#include <elf.h>
#include <fmt/core.h>

#include <cstring>

#include "base/diagnostics.hpp"
#include "base/text.hpp"

namespace spile::target {
namespace {

/// In struct module, a state and a list head come before the name.
constexpr size_t name_offset_in_module = 24;
constexpr std::string_view signature_marker = "~Module signature appended~\n";

Error not_a_module(const std::string& path, std::string_view why) {
  return {"bad-module", fmt::format("'{}' is not a built script: {}", path, why), "build one with 'stap -p4'"};
}

std::string_view range_of(const ModuleFile& file, uint64_t offset, uint64_t size) {
  const std::string_view bytes = file.bytes();
  if (offset > bytes.size() || size > bytes.size() - offset) throw not_a_module(file.path(), "it is cut short");
  return bytes.substr(offset, size);
}

template <typename Record>
Record record_at(const ModuleFile& file, uint64_t offset) {
  Record record;
  std::memcpy(&record, range_of(file, offset, sizeof record).data(), sizeof record);
  return record;
}

std::string_view up_to_nul(std::string_view text) {
  return text.substr(0, text.find('\0'));
}

}  // namespace

ModuleFile::ModuleFile(std::string path, std::string bytes) : path_(std::move(path)), bytes_(std::move(bytes)) {
  if (!bytes_.starts_with(ELFMAG)) throw not_a_module(path_, "it is not an ELF file");
  const auto header = record_at<Elf64_Ehdr>(*this, 0);
  if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_machine != EM_X86_64) {
    throw not_a_module(path_, "it is not for x86-64");
  }
  is_program_ = header.e_type != ET_REL;

  const auto section_at = [&](size_t index) {
    return record_at<Elf64_Shdr>(*this, header.e_shoff + index * sizeof(Elf64_Shdr));
  };
  const Elf64_Shdr name_table = section_at(header.e_shstrndx);
  const std::string_view names = range_of(*this, name_table.sh_offset, name_table.sh_size);
  for (size_t index = 0; index < header.e_shnum; index++) {
    const Elf64_Shdr section = section_at(index);
    if (section.sh_name >= names.size()) continue;
    const std::string_view name = up_to_nul(names.substr(section.sh_name));
    if (name == ".modinfo") info_ = range_of(*this, section.sh_offset, section.sh_size);
    if (name == ".gnu.linkonce.this_module" &&
        range_of(*this, section.sh_offset, section.sh_size).size() > name_offset_in_module + max_name_length) {
      name_offset_ = section.sh_offset + name_offset_in_module;
    }
  }
  if (!is_program_ && name_offset_ == 0) throw not_a_module(path_, "it is an object file, but no kernel module");
}

std::vector<std::string> ModuleFile::info(std::string_view key) const {
  const std::string prefix = std::string(key) + "=";
  std::vector<std::string> values;
  for (const std::string& entry : split(info_, std::string_view("\0", 1))) {
    if (entry.starts_with(prefix)) values.push_back(entry.substr(prefix.size()));
  }
  return values;
}

std::string ModuleFile::name() const {
  return std::string(up_to_nul(std::string_view(bytes_).substr(name_offset_, max_name_length)));
}

bool ModuleFile::is_signed() const {
  return bytes_.ends_with(signature_marker);
}

void ModuleFile::rename(std::string_view name) {
  if (is_signed()) bytes_.resize(bytes_.size() - signature_marker.size());
  std::string field(name.substr(0, max_name_length));
  field.resize(max_name_length + 1);
  bytes_.replace(name_offset_, field.size(), field);
}

}  // namespace spile::target
