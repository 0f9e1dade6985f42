#include "bpf/linker.hpp"

#include <elf.h>
#include <fmt/core.h>

#include <algorithm>

#include "base/diagnostics.hpp"

namespace spile::bpf {

Linker::Linker(const RuntimeObjects& runtime, Resolver resolver) : runtime_(runtime), resolver_(std::move(resolver)) {
  script_.data.resize(portable::first_address);
  // No function has the null pointer's number.
  function(add_function("")).code = {{.op = portable::Op::halt}};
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
  if (const Place* found = runtime_.find(name)) return resolve(*found->first, found->second, SHN_UNDEF);
  if (name == "bpf_halt") return {Reference::Kind::halt, 0};
  if (const auto* helper = std::ranges::find(portable::helpers, name, &portable::Helper::name);
      helper != portable::helpers.end())
    return {Reference::Kind::helper, helper - portable::helpers.begin()};
  if (const std::optional<int64_t> value = resolver_(name)) return {Reference::Kind::address, *value};
  throw Error("no-runtime", fmt::format("the runtime for BPF lacks {}", name), "this is a bug in Spile");
}

Reference Linker::resolve(Object& object, size_t symbol, size_t from_section) {
  const Elf64_Sym& entry = object.symbols()[symbol];
  const auto offset = static_cast<int64_t>(entry.st_value);
  if (entry.st_shndx == SHN_UNDEF) return resolve_undefined(object.name_of(entry));
  if (!object.is_code(entry.st_shndx)) return {Reference::Kind::address, link_section(object, entry.st_shndx) + offset};
  if (entry.st_shndx == from_section && ELF64_ST_TYPE(entry.st_info) != STT_FUNC)
    return {Reference::Kind::place, offset};
  return {Reference::Kind::function, link_section(object, entry.st_shndx)};
}

int64_t Linker::link_section(Object& object, size_t section) {
  const auto [entry, is_new] = sections_.try_emplace({&object, section}, 0);
  if (!is_new) return entry->second;
  const Elf64_Shdr& header = object.header(section);
  const std::string name = object.name_of_section(section);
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
  for (const Elf64_Rela& relocation : object.relocations_of(section)) {
    Reference reference = resolve(object, ELF64_R_SYM(relocation.r_info), section);
    reference.value += relocation.r_addend;
    references.emplace(relocation.r_offset, reference);
  }
  if (object.is_code(section)) {
    lift(object.contents(section), references, function(own));
    return;
  }
  if (object.header(section).sh_type != SHT_NOBITS) write(own, object.contents(section));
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
