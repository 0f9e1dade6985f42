#include "target/code_map.hpp"

#include <set>

#include "base/text.hpp"
#include "elf/dynamic_linking.hpp"

namespace spile::target {
namespace {

/// No more than this separates a function from the next.
constexpr uint64_t max_padding = 64;

}  // namespace

bool is_cold_part(std::string_view symbol) {
  return symbol.ends_with(".cold") || contains(symbol, ".cold.");
}

CodeMap::CodeMap(const ElfFile& file, const SymbolTable& symbols)
    : file_(file),
      symbols_(symbols),
      go_start_(symbols.find("runtime.text").value_or(Symbol()).address),
      go_end_(symbols.find("runtime.etext").value_or(Symbol()).address) {}

const FrameTable& CodeMap::frames() {
  return frames_ ? *frames_ : frames_.emplace(file_);
}

const CodePart* CodeMap::part_at(uint64_t address) {
  Symbol extent = symbols_.function_containing(address).value_or(Symbol());
  if (extent.size == 0) {
    const FrameTable::Range* range = frames().range_at(address);
    if (!range) return nullptr;
    extent.address = range->start;
    extent.size = range->size;
  }
  const auto [known, is_new] = parts_.try_emplace(extent.address);
  std::optional<CodePart>& part = known->second;
  if (is_new) {
    const std::string_view bytes = file_.bytes_at(extent.address).substr(0, extent.size);
    std::optional<MachineCode> code =
        bytes.size() == extent.size ? instructions().decode_whole(bytes, extent.address) : std::nullopt;
    if (code) part = CodePart{extent.name, language_at(address), extent.size, std::move(*code)};
  }
  return part && part->code.holds(address) ? &*part : nullptr;
}

std::vector<uint64_t> CodeMap::cold_parts_of(const CodePart& part) {
  std::vector<uint64_t> starts;
  if (part.language != Language::other) return starts;
  for (const Symbol& symbol : symbols_.matching(std::string(part.name) + ".cold*")) starts.push_back(symbol.address);
  const FrameTable::Range* range = frames().range_at(part.code.start);
  if (!range || range->next_described == 0 || range->next_described - (range->start + range->size) < max_padding)
    return starts;
  const std::optional<Symbol> next = symbols_.function_containing(range->next_described);
  if ((!next || is_cold_part(next->name)) && !is_in_linkage_table(range->next_described))
    starts.push_back(range->next_described);
  return starts;
}

std::vector<uint64_t> CodeMap::choices_of(uint64_t resolver) {
  std::vector<const CodePart*> parts{part_at(resolver)};
  if (!parts[0]) return {};
  for (const Branch& branch : parts[0]->code.branches) {
    if (branch.target && !parts[0]->code.holds(*branch.target)) parts.push_back(part_at(*branch.target));
  }
  std::erase(parts, nullptr);
  std::set<uint64_t> choices;
  for (const CodePart* part : parts) {
    const uint64_t start = part->code.start;
    for (const uint64_t taken : instructions().addresses_taken(file_.bytes_at(start).substr(0, part->size), start)) {
      const FrameTable::Range* range = frames().range_at(taken);
      const std::optional<Symbol> symbol = symbols_.function_containing(taken);
      if ((range && range->start == taken) || (symbol && symbol->address == taken)) choices.insert(taken);
    }
  }
  return {choices.begin(), choices.end()};
}

Language CodeMap::language_at(uint64_t address) const {
  if (address < go_start_ || address >= go_end_) return Language::other;
  const std::string_view name = symbols_.function_containing(address).value_or(Symbol()).name;
  return name.ends_with(".abi0") || !contains(name, ".") ? Language::go_assembly : Language::go;
}

bool CodeMap::has_go_registers() const {
  return symbols_.find("runtime.morestack.abi0").has_value();
}

bool CodeMap::is_in_linkage_table(uint64_t address) const {
  const Section* section = file_.section_at(address);
  return section && (section->name.starts_with(".plt") || section->name == ".iplt");
}

const std::map<uint64_t, std::string>& CodeMap::stubs() {
  if (stubs_) return *stubs_;
  std::map<uint64_t, std::string> names;
  for (PltEntry& entry : plt_entries(file_)) names[entry.address] = std::move(entry.name);
  return stubs_.emplace(std::move(names));
}

uint64_t CodeMap::behind_stub(uint64_t address) {
  const auto stub = stubs().find(address);
  const std::optional<Symbol> own = stub == stubs().end() ? std::nullopt : symbols_.find(stub->second);
  return own && own->kind == SymbolKind::function ? own->address : address;
}

std::vector<uint64_t> CodeMap::entries_named(const std::string& pattern) {
  std::vector<uint64_t> entries;
  for (const Symbol& symbol : symbols_.matching(pattern)) {
    if (symbol.kind == SymbolKind::function) entries.push_back(symbol.address);
  }
  for (const auto& [address, name] : stubs()) {
    if (glob_match(pattern, name)) entries.push_back(address);
  }
  return entries;
}

}  // namespace spile::target
