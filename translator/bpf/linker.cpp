#include "bpf/linker.hpp"

#include <elf.h>
#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "base/diagnostics.hpp"
#include "base/files.hpp"

namespace spile::bpf {

/// One of our own build's products, with a section for each function and variable.
struct Linker::Object {
  explicit Object(std::string file) : bytes(std::move(file)) {
    const auto& header = *reinterpret_cast<const Elf64_Ehdr*>(bytes.data());
    sections = {reinterpret_cast<const Elf64_Shdr*>(bytes.data() + header.e_shoff), header.e_shnum};
    section_names = contents(header.e_shstrndx).data();
    for (size_t i = 0; i < sections.size(); i++) {
      if (sections[i].sh_type == SHT_RELA) relocations[sections[i].sh_info] = table<Elf64_Rela>(i);
      if (sections[i].sh_type != SHT_SYMTAB) continue;
      symbols = table<Elf64_Sym>(i);
      symbol_names = contents(sections[i].sh_link).data();
    }
  }

  std::string_view contents(size_t section) const {
    return std::string_view(bytes).substr(sections[section].sh_offset, sections[section].sh_size);
  }
  template <typename Row>
  std::span<const Row> table(size_t section) const {
    return {reinterpret_cast<const Row*>(contents(section).data()), contents(section).size() / sizeof(Row)};
  }
  bool is_code(size_t section) const { return (sections[section].sh_flags & SHF_EXECINSTR) != 0; }

  std::string bytes;
  std::span<const Elf64_Shdr> sections;
  std::span<const Elf64_Sym> symbols;
  std::map<size_t, std::span<const Elf64_Rela>> relocations;
  const char* section_names = nullptr;
  const char* symbol_names = nullptr;
};

Linker::Linker(const std::string& folder, Resolver resolver) : resolver_(std::move(resolver)) {
  for (const std::string& name : list_directory(folder)) {
    if (name.ends_with(".o")) read_object(fmt::format("{}/{}", folder, name));
  }
  if (objects_.empty()) {
    throw Error("no-runtime", fmt::format("this Spile was built without its runtime for BPF: '{}' is empty", folder),
                "install clang, and build Spile again");
  }
  script_.data.resize(portable::first_address);
  // No function has the null pointer's number.
  function(add_function("")).code = {{.op = portable::Op::halt}};
}

Linker::~Linker() = default;

void Linker::read_object(const std::string& path) {
  Object& object = *objects_.emplace_back(std::make_unique<Object>(read_file(path)));
  for (size_t i = 0; i < object.symbols.size(); i++) {
    const Elf64_Sym& symbol = object.symbols[i];
    if (ELF64_ST_BIND(symbol.st_info) != STB_LOCAL && symbol.st_shndx != SHN_UNDEF)
      globals_.try_emplace(object.symbol_names + symbol.st_name, &object, i);
  }
}

std::vector<std::string> Linker::symbols_like(const std::string& prefix) const {
  std::vector<std::string> names;
  for (auto at = globals_.lower_bound(prefix); at != globals_.end() && at->first.starts_with(prefix); ++at)
    names.push_back(at->first);
  return names;
}

int64_t Linker::link(const std::string& symbol) {
  return resolve_undefined(symbol).value;
}

int64_t Linker::publish(const std::string& symbol) {
  return static_cast<int64_t>(script_.symbols[symbol] = link(symbol));
}

int64_t Linker::add_function(const std::string& name) {
  functions_.push_back({.name = name});
  return static_cast<int64_t>(functions_.size() - 1);
}

int64_t Linker::reserve(size_t bytes, size_t alignment) {
  const size_t address = (script_.data.size() + alignment - 1) / alignment * alignment;
  script_.data.resize(address + bytes);
  return static_cast<int64_t>(address);
}

int64_t Linker::constant(const std::string& bytes) {
  const auto [entry, is_new] = constants_.try_emplace(bytes, 0);
  if (is_new) write(entry->second = reserve(bytes.size()), bytes);
  return entry->second;
}

Reference Linker::resolve_undefined(const std::string& name) {
  if (const auto found = globals_.find(name); found != globals_.end())
    return resolve(*found->second.first, found->second.second, SHN_UNDEF);
  if (name == "bpf_halt") return {Reference::Kind::halt, 0};
  if (const auto* helper = std::ranges::find(portable::helpers, name, &portable::Helper::name);
      helper != portable::helpers.end())
    return {Reference::Kind::helper, helper - portable::helpers.begin()};
  if (const std::optional<int64_t> value = resolver_(name)) return {Reference::Kind::address, *value};
  throw Error("no-runtime", fmt::format("the runtime for BPF lacks {}", name), "this is a bug in Spile");
}

Reference Linker::resolve(Object& object, size_t symbol, size_t from_section) {
  const Elf64_Sym& entry = object.symbols[symbol];
  const auto offset = static_cast<int64_t>(entry.st_value);
  if (entry.st_shndx == SHN_UNDEF) return resolve_undefined(object.symbol_names + entry.st_name);
  if (!object.is_code(entry.st_shndx)) return {Reference::Kind::address, link_section(object, entry.st_shndx) + offset};
  if (entry.st_shndx == from_section && ELF64_ST_TYPE(entry.st_info) != STT_FUNC)
    return {Reference::Kind::place, offset};
  return {Reference::Kind::function, link_section(object, entry.st_shndx)};
}

int64_t Linker::link_section(Object& object, size_t section) {
  const auto [entry, is_new] = sections_.try_emplace({&object, section}, 0);
  if (!is_new) return entry->second;
  const Elf64_Shdr& header = object.sections[section];
  const std::string name = object.section_names + header.sh_name;
  if (object.is_code(section)) {
    entry->second = add_function(name.substr(name.rfind('.') + 1));
    function(entry->second).is_cold = name.starts_with(".text.unlikely");
  } else {
    entry->second = reserve(header.sh_size, std::max<size_t>(header.sh_addralign, 1));
  }
  unfilled_.push_back(entry->first);
  return entry->second;
}

void Linker::fill_section(Object& object, size_t section) {
  const int64_t own = sections_.at({&object, section});
  std::map<uint64_t, Reference> references;
  for (const Elf64_Rela& relocation : object.relocations[section]) {
    Reference reference = resolve(object, ELF64_R_SYM(relocation.r_info), section);
    reference.value += relocation.r_addend;
    references.emplace(relocation.r_offset, reference);
  }
  if (object.is_code(section)) {
    lift(object.contents(section), references, function(own));
    return;
  }
  if (object.sections[section].sh_type != SHT_NOBITS) write(own, object.contents(section));
  for (const auto& [offset, reference] : references)
    write(own + static_cast<int64_t>(offset),
          {reinterpret_cast<const char*>(&reference.value), sizeof reference.value});
}

portable::Script Linker::finish() {
  while (!unfilled_.empty()) {
    const auto [object, section] = unfilled_.back();
    unfilled_.pop_back();
    fill_section(*object, section);
  }
  script_.functions.assign(std::make_move_iterator(functions_.begin()), std::make_move_iterator(functions_.end()));
  return std::move(script_);
}

}  // namespace spile::bpf
