#include "debuginfo/dwarf_index.hpp"

#include <algorithm>
#include <cstring>

#include "base/cache.hpp"
#include "base/text.hpp"
#include "elf/flat_table.hpp"

namespace spile::debuginfo {
namespace {

/// The records whose names, cut to `length`, are `wanted`.
template <typename Record>
std::span<const Record> with_name(const DwarfIndex& index, std::span<const Record> records, std::string_view wanted,
                                  size_t length) {
  const auto name_of = [&](const Record& record) {
    return std::string_view(index.text(record.name)).substr(0, length);
  };
  const auto first =
      std::partition_point(records.begin(), records.end(), [&](const Record& r) { return name_of(r) < wanted; });
  return {first, std::partition_point(first, records.end(), [&](const Record& r) { return name_of(r) == wanted; })};
}

}  // namespace

DwarfIndex::DwarfIndex(Blob bytes) : bytes_(std::move(bytes)) {
  const std::vector<std::string_view> parts = unpack(bytes_.bytes());
  units = target::records_in<Unit>(parts.at(0));
  functions = target::records_in<Function>(parts.at(1));
  instances = target::records_in<Instance>(parts.at(2));
  ranges_ = target::records_in<CodeRange>(parts.at(3));
  globals = target::records_in<Global>(parts.at(4));
  types = target::records_in<NamedType>(parts.at(5));
  strings_ = parts.at(6).data();
}

std::string DwarfIndex::full_name(const Function& function) const {
  if (function.scope == 0) return text(function.name);
  return std::string(text(function.scope)) + "::" + text(function.name);
}

const DwarfIndex::Instance* DwarfIndex::instance_containing(uint64_t address) const {
  const auto after = std::partition_point(ranges_.begin(), ranges_.end(),
                                          [&](const CodeRange& range) { return range.address <= address; });
  if (after == ranges_.begin() || address - after[-1].address >= after[-1].size) return nullptr;
  return &instances[after[-1].instance];
}

std::string DwarfIndex::missing_units() const {
  const auto is_missing = [](const Unit& unit) { return unit.home == Unit::Home::nowhere; };
  const auto first = std::find_if(units.begin(), units.end(), is_missing);
  if (first == units.end()) return {};
  const std::string count = count_of(std::count_if(first, units.end(), is_missing), "unit");
  if (first->path == 0) return count + " that cannot be read";
  return count + ", as '" + text(first->path) + "' is missing or from another build";
}

std::span<const DwarfIndex::Function> DwarfIndex::functions_starting_with(std::string_view prefix) const {
  return with_name(*this, functions, prefix, prefix.size());
}

std::span<const DwarfIndex::Global> DwarfIndex::globals_named(std::string_view name) const {
  return with_name(*this, globals, name, std::string_view::npos);
}

std::span<const DwarfIndex::NamedType> DwarfIndex::types_named(std::string_view name) const {
  return with_name(*this, types, name, std::string_view::npos);
}

ScopedName ScopedName::parse(const std::string& text) {
  size_t last = std::string::npos;
  int depth = 0;
  for (size_t at = 0; at < text.size(); at++) {
    if (text[at] == '<') depth++;
    if (text[at] == '>') depth--;
    if (depth == 0 && text.compare(at, 2, "::") == 0) last = at++;
  }
  if (last == std::string::npos) return {"", text};
  return {text.substr(0, last), text.substr(last + 2)};
}

bool ScopedName::accepts_scope(const char* found) const {
  if (scope.empty()) return true;
  return *found != '\0' && (scope == found || glob_match(scope, found) || glob_match("*::" + scope, found));
}

bool source_file_matches(const std::string& pattern, const char* path) {
  // The index has paths with such steps resolved.
  if (pattern.starts_with("./") || pattern.starts_with("../"))
    return source_file_matches(pattern.substr(pattern.find('/') + 1), path);
  return glob_match(pattern, path) || glob_match("*/" + pattern, path);
}

}  // namespace spile::debuginfo
