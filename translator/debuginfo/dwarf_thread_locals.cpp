#include "debuginfo/dwarf_thread_locals.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>

#include "base/text.hpp"
#include "debuginfo/dwarf_calls.hpp"
#include "debuginfo/dwarf_types.hpp"
#include "elf/elf_records.hpp"
#include "elf/flat_table.hpp"

namespace spile::debuginfo {
namespace {

/// Longer names can exhaust the demangler's stack.
constexpr size_t longest_symbol = 2048;

struct ThreadSymbol {
  std::string_view name;
  uint64_t offset;
  uint64_t size;
};

/// Those that are private to the source files of that name, each of whose symbols follow one of type STT_FILE.
std::vector<ThreadSymbol> private_thread_symbols(const target::ElfFile& file, const std::string& source) {
  const std::string_view entries = file.contents(".symtab");
  const std::string_view names = file.contents(".strtab");
  std::vector<ThreadSymbol> found;
  bool is_in_source = false;
  for (uint64_t i = 0; const auto entry = target::symbol_in(file, entries, i); i++) {
    const std::string_view name = target::text_at(names, entry->st_name);
    if (ELF64_ST_TYPE(entry->st_info) == STT_FILE) is_in_source = base_name(std::string(name)) == source;
    if (is_in_source && entry->st_info == ELF64_ST_INFO(STB_LOCAL, STT_TLS))
      found.push_back({name, entry->st_value, entry->st_size});
  }
  return found;
}

/// A variable's own name, from that of its symbol. gcc calls a function's static variable NAME.N, clang FUNCTION.NAME,
/// and both mangle it in C++.
std::string own_name(std::string_view symbol) {
  if (symbol.starts_with("_Z")) {
    const std::unique_ptr<char, void (*)(void*)> text(
        abi::__cxa_demangle(std::string(symbol.substr(0, longest_symbol)).c_str(), nullptr, nullptr, nullptr),
        std::free);
    const std::string_view whole = text ? text.get() : symbol;
    return std::string(whole.substr(whole.rfind(':') + 1));
  }
  const size_t end = symbol.find_last_not_of("0123456789");
  if (end != std::string_view::npos && symbol[end] == '.') symbol = symbol.substr(0, end);
  return std::string(symbol.substr(symbol.rfind('.') + 1));
}

/// An automatic variable that is optimised out has no location either.
void add_unplaced(const Entry& scope, std::string_view name, int depth, std::vector<const void*>& found) {
  for (const Entry& entry : scope.children()) {
    if (entry.tag() == DW_TAG_variable && name == entry.name() && !entry.has_own(DW_AT_declaration)) {
      const bool is_placed = entry.has_own(DW_AT_location) || entry.has_own(DW_AT_const_value);
      if (!is_placed && std::ranges::count(found, entry.origin().identity()) == 0)
        found.push_back(entry.origin().identity());
    }
    if (depth < max_entry_depth) add_unplaced(entry, name, depth + 1, found);
  }
}

}  // namespace

std::optional<uint64_t> undescribed_thread_offset(const Entry& variable, const DwarfInfo& info) {
  Binary& binary = info.binary();
  if (binary.abi().describes_thread_locals || variable.tag() != DW_TAG_variable || !info.code().segment(PT_TLS))
    return std::nullopt;
  if (variable.flag(DW_AT_external)) {
    std::vector<target::Symbol> named = binary.symbols().named(symbol_name_of(variable));
    std::erase_if(named, [](const auto& symbol) { return symbol.kind != target::SymbolKind::thread_local_object; });
    if (named.size() > 1) std::erase_if(named, [](const auto& symbol) { return !symbol.is_global; });
    return named.empty() ? std::nullopt : std::optional(named[0].address);
  }
  const Entry unit = variable.origin().unit();
  std::vector<ThreadSymbol> symbols = private_thread_symbols(info.file(), base_name(unit.name()));
  std::erase_if(symbols, [&](const ThreadSymbol& symbol) { return own_name(symbol.name) != variable.name(); });
  if (symbols.size() != 1 || symbols[0].size != size_of(type_of(variable, binary))) return std::nullopt;
  std::vector<const void*> namesakes;
  add_unplaced(unit, variable.name(), 0, namesakes);
  return namesakes.size() == 1 ? std::optional(symbols[0].offset) : std::nullopt;
}

}  // namespace spile::debuginfo
