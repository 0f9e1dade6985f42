// The compiled runtime: one file that holds its ELF objects end to end.
#pragma once

#include <elf.h>

#include <deque>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "base/files.hpp"

namespace spile::bpf {

/// One of our own build's products, with a section for each function and variable.
class RuntimeObject {
 public:
  /// `bytes` may go on past its end.
  explicit RuntimeObject(std::string_view bytes);

  size_t size() const { return bytes_.size(); }
  const Elf64_Shdr& header(size_t section) const { return sections_[section]; }
  std::string_view contents(size_t section) const;
  bool is_code(size_t section) const { return (sections_[section].sh_flags & SHF_EXECINSTR) != 0; }
  const char* name_of_section(size_t section) const { return section_names_ + sections_[section].sh_name; }
  std::span<const Elf64_Rela> relocations_of(size_t section) const;
  std::span<const Elf64_Sym> symbols() const { return symbols_; }
  const char* name_of(const Elf64_Sym& symbol) const { return symbol_names_ + symbol.st_name; }

 private:
  std::string_view bytes_;
  std::span<const Elf64_Shdr> sections_;
  std::span<const Elf64_Sym> symbols_;
  const char* section_names_ = nullptr;
  const char* symbol_names_ = nullptr;
};

class RuntimeObjects {
 public:
  /// An object, and a symbol or a section of it.
  using Place = std::pair<const RuntimeObject*, size_t>;

  explicit RuntimeObjects(const std::string& path);

  /// Null if no object defines the symbol.
  const Place* find(std::string_view symbol) const;
  /// The names that start with `prefix`.
  std::vector<std::string> symbols_like(std::string_view prefix) const;

 private:
  Blob file_;
  std::deque<RuntimeObject> objects_;
  std::map<std::string_view, Place> globals_;
};

}  // namespace spile::bpf
