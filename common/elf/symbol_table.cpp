#include "elf/symbol_table.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <tuple>

#include "base/cache.hpp"
#include "base/text.hpp"
#include "elf/flat_table.hpp"
#include "elf/rust_names.hpp"

namespace spile::target {
namespace {

/// Longer names can exhaust the demangler's stack.
constexpr size_t max_mangled_length = 2048;

/// Where the bracket that closes at `end` opens.
size_t opening_bracket(std::string_view text, size_t end) {
  int depth = 0;
  for (size_t at = end + 1; at-- > 0;) {
    if (text[at] == ')') depth++;
    if (text[at] == '(' && --depth == 0) return at;
  }
  return text.size();
}

/// The demangler puts the result type before the names of templates.
std::string_view without_result_type(std::string_view name) {
  int depth = 0;
  for (size_t at = std::min(name.size(), name.find("operator")); at-- > 0;) {
    if (name[at] == '>' || name[at] == ')') depth++;
    if (name[at] == '<' || name[at] == '(') depth--;
    if (name[at] == ' ' && depth == 0) return name.substr(at + 1);
  }
  return name;
}

}  // namespace

SymbolTable::SymbolTable(Blob serialized) : bytes_(std::move(serialized)) {
  const std::vector<std::string_view> parts = unpack(bytes_.bytes());
  records_ = records_in<Record>(parts.at(0));
  by_name_ = records_in<uint32_t>(parts.at(1));
  names_ = parts.at(2).data();
}

std::string SymbolTable::serialize(std::vector<Symbol> symbols) {
  const auto key = [](const Symbol& symbol) { return std::tuple(symbol.address, !symbol.is_global, symbol.name); };
  std::sort(symbols.begin(), symbols.end(), [&](const Symbol& a, const Symbol& b) { return key(a) < key(b); });
  const auto same = [&](const Symbol& a, const Symbol& b) { return key(a) == key(b); };
  symbols.erase(std::unique(symbols.begin(), symbols.end(), same), symbols.end());

  std::string names;
  std::vector<Record> records;
  records.reserve(symbols.size());
  for (const Symbol& symbol : symbols) {
    records.push_back(
        {symbol.address, symbol.size, static_cast<uint32_t>(names.size()), symbol.kind, symbol.is_global});
    names.append(symbol.name).push_back('\0');
  }
  std::vector<uint32_t> by_name(symbols.size());
  std::iota(by_name.begin(), by_name.end(), 0);
  std::sort(by_name.begin(), by_name.end(),
            [&](uint32_t a, uint32_t b) { return std::tie(symbols[a].name, a) < std::tie(symbols[b].name, b); });
  return pack({bytes_of(records), bytes_of(by_name), names});
}

Symbol SymbolTable::operator[](size_t index) const {
  const Record& record = records_[index];
  return {names_ + record.name, record.address, record.size, record.kind, record.is_global};
}

std::span<const uint32_t> SymbolTable::starting_with(std::string_view prefix) const {
  const auto start_of = [&](uint32_t index) { return (*this)[index].name.substr(0, prefix.size()); };
  const auto first =
      std::partition_point(by_name_.begin(), by_name_.end(), [&](uint32_t i) { return start_of(i) < prefix; });
  return {first, std::partition_point(first, by_name_.end(), [&](uint32_t i) { return start_of(i) == prefix; })};
}

std::vector<Symbol> SymbolTable::matching(const std::string& pattern) const {
  std::vector<Symbol> found;
  for (const uint32_t index : starting_with(literal_prefix(pattern))) {
    if (glob_match(pattern, names_ + records_[index].name)) found.push_back((*this)[index]);
  }
  return found;
}

std::vector<Symbol> SymbolTable::named(std::string_view name) const {
  std::vector<Symbol> found;
  for (const uint32_t index : starting_with(name)) {
    if ((*this)[index].name != name) break;
    found.push_back((*this)[index]);
  }
  return found;
}

std::optional<Symbol> SymbolTable::find(std::string_view name) const {
  const std::vector<Symbol> found = named(name);
  if (found.empty()) return std::nullopt;
  const auto global = std::find_if(found.begin(), found.end(), [](const Symbol& symbol) { return symbol.is_global; });
  return global == found.end() ? found.front() : *global;
}

std::optional<Symbol> SymbolTable::function_containing(uint64_t address) const {
  const auto after = std::partition_point(records_.begin(), records_.end(),
                                          [&](const Record& record) { return record.address <= address; });
  std::optional<Symbol> nearest;
  for (size_t index = after - records_.begin(); index-- > 0;) {
    if (nearest && records_[index].address != nearest->address) break;
    if (records_[index].kind == SymbolKind::function) nearest = (*this)[index];
  }
  if (nearest && address - nearest->address >= std::max<uint64_t>(nearest->size, 1)) return std::nullopt;
  return nearest;
}

std::vector<Symbol> SymbolTable::at(uint64_t address) const {
  const auto first = std::partition_point(records_.begin(), records_.end(),
                                          [&](const Record& record) { return record.address < address; });
  std::vector<Symbol> found;
  for (size_t index = first - records_.begin(); index < size() && records_[index].address == address; index++)
    found.push_back((*this)[index]);
  return found;
}

std::string demangled_name(std::string_view symbol) {
  if (symbol.size() > max_mangled_length) return std::string(symbol);
  // First, since Rust's legacy names are also valid in C++.
  if (std::optional<std::string> name = demangled_rust_name(symbol)) return std::move(*name);
  if (!symbol.starts_with("_Z")) return std::string(symbol);
  const std::string mangled(symbol.substr(0, symbol.find('.')));
  const std::unique_ptr<char, void (*)(void*)> text(abi::__cxa_demangle(mangled.c_str(), nullptr, nullptr, nullptr),
                                                    std::free);
  if (!text) return std::string(symbol);
  std::string_view name = text.get();
  if (const size_t end = name.rfind(')'); end != std::string_view::npos)
    name = name.substr(0, opening_bracket(name, end));
  return std::string(name.ends_with('>') ? without_result_type(name) : name);
}

}  // namespace spile::target
