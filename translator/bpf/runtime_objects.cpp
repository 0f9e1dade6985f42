#include "bpf/runtime_objects.hpp"

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "elf/flat_table.hpp"

namespace spile::bpf {

/// The table of sections comes last.
RuntimeObject::RuntimeObject(std::string_view bytes) {
  const auto& header = *reinterpret_cast<const Elf64_Ehdr*>(bytes.data());
  bytes_ = bytes.substr(0, header.e_shoff + header.e_shnum * sizeof(Elf64_Shdr));
  sections_ = target::records_in<Elf64_Shdr>(bytes_.substr(header.e_shoff));
  section_names_ = contents(header.e_shstrndx).data();
  for (size_t i = 0; i < sections_.size(); i++) {
    if (sections_[i].sh_type != SHT_SYMTAB) continue;
    symbols_ = target::records_in<Elf64_Sym>(contents(i));
    symbol_names_ = contents(sections_[i].sh_link).data();
  }
}

std::string_view RuntimeObject::contents(size_t section) const {
  return bytes_.substr(sections_[section].sh_offset, sections_[section].sh_size);
}

std::span<const Elf64_Rela> RuntimeObject::relocations_of(size_t section) const {
  for (size_t i = 0; i < sections_.size(); i++) {
    if (sections_[i].sh_type == SHT_RELA && sections_[i].sh_info == section)
      return target::records_in<Elf64_Rela>(contents(i));
  }
  return {};
}

RuntimeObjects::RuntimeObjects(const std::string& path) : file_(Blob::map(path).value_or(Blob())) {
  for (std::string_view rest = file_.bytes(); rest.starts_with(ELFMAG); rest.remove_prefix(objects_.back().size())) {
    const RuntimeObject& object = objects_.emplace_back(rest);
    for (size_t i = 0; i < object.symbols().size(); i++) {
      const Elf64_Sym& symbol = object.symbols()[i];
      if (ELF64_ST_BIND(symbol.st_info) != STB_LOCAL && symbol.st_shndx != SHN_UNDEF)
        globals_.try_emplace(object.name_of(symbol), &object, i);
    }
  }
  if (objects_.empty()) {
    throw Error("no-runtime", fmt::format("this Spile was built without its runtime for BPF: there is no '{}'", path),
                "install clang, and build Spile again");
  }
}

const RuntimeObjects::Place* RuntimeObjects::find(std::string_view symbol) const {
  const auto found = globals_.find(symbol);
  return found == globals_.end() ? nullptr : &found->second;
}

std::vector<std::string> RuntimeObjects::symbols_like(std::string_view prefix) const {
  std::vector<std::string> names;
  for (auto at = globals_.lower_bound(prefix); at != globals_.end() && at->first.starts_with(prefix); ++at)
    names.emplace_back(at->first);
  return names;
}

}  // namespace spile::bpf
