#include "debuginfo/dwarf_enumerators.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

#include "base/text.hpp"
#include "debuginfo/dwarf_types.hpp"

namespace spile::debuginfo {
namespace {

std::string within(const std::string& scope, const std::string& name) {
  return scope.empty() || name.empty() ? scope + name : scope + "::" + name;
}

/// The index has a line for each enumerator: its name, its enumeration's unit and offset, its value, and "::" with the
/// scope around the enumeration. Tabs separate them.
class Indexer {
 public:
  std::string run(const DwarfInfo& info) {
    for (unit_ = 0; unit_ < info.index().units.size(); unit_++) {
      unit_offset_ = info.index().units[unit_].offset;
      add_children(info.entry({unit_, 0}), "", 0);
    }
    return std::move(index_);
  }

 private:
  void add_children(const Entry& parent, const std::string& scope, int depth) {
    if (depth > max_entry_depth) return;
    for (std::optional<Entry> entry = parent.first_child(); entry; entry = entry->next_sibling()) {
      switch (entry->tag()) {
        case DW_TAG_enumeration_type: add_enumeration(*entry, scope); break;
        case DW_TAG_namespace:
        case DW_TAG_module:
        case DW_TAG_structure_type:
        case DW_TAG_class_type:
        case DW_TAG_union_type: add_children(*entry, within(scope, entry->name()), depth + 1); break;
        default: break;
      }
    }
  }

  void add_enumeration(const Entry& enumeration, const std::string& scope) {
    const std::vector<Enumerator> enumerators = enumerators_of(enumeration);
    std::string contents = within(scope, enumeration.name());
    for (const Enumerator& one : enumerators) contents.append(" " + one.name + "=").append(std::to_string(one.value));
    if (!seen_.insert(std::move(contents)).second) return;
    for (const Enumerator& one : enumerators) {
      index_ += fmt::format("{}\t{}\t{}\t{}\t::{}\n", one.name, unit_,
                            dwarf_dieoffset(enumeration.die()) - unit_offset_, one.value, scope);
    }
  }

  uint32_t unit_ = 0;
  uint64_t unit_offset_ = 0;
  std::unordered_set<std::string> seen_;
  std::string index_ = "\n";
};

struct Match {
  Entry enumeration;
  std::string scope;
  int64_t value;

  std::string inner_scope() const { return within(scope, enumeration.name()); }
  /// Whether C would see it by its bare name.
  bool is_global() const { return scope.empty() && !enumeration.flag(DW_AT_enum_class); }
  std::string file() const {
    const char* declared = enumeration.declaration_file();
    return source_path(enumeration.unit(), declared ? declared : enumeration.unit().name());
  }
};

std::vector<Constant> constants_from(const DwarfInfo& info, std::vector<Match> matches, const std::string& name) {
  if (std::any_of(matches.begin(), matches.end(), [](const Match& match) { return match.is_global(); }))
    std::erase_if(matches, [](const Match& match) { return !match.is_global(); });
  std::vector<Constant> constants;
  constants.reserve(matches.size());
  for (const Match& match : matches) {
    constants.push_back({match.value, type_from(match.enumeration, info.binary()),
                         match.is_global() ? name + "@" + match.file() : within(match.inner_scope(), name)});
  }
  return constants;
}

void add_matches(const Entry& scope, const std::string& name, int depth, std::vector<Match>& matches) {
  for (const Entry& entry : entries_declared_in(scope)) {
    if (entry.tag() == DW_TAG_lexical_block && depth < max_entry_depth) add_matches(entry, name, depth + 1, matches);
    if (entry.tag() != DW_TAG_enumeration_type) continue;
    for (const Enumerator& one : enumerators_of(entry)) {
      if (one.name == name) matches.push_back({entry, "", one.value});
    }
  }
}

}  // namespace

std::string build_enumerator_index(const DwarfInfo& info) {
  return Indexer().run(info);
}

std::vector<Constant> constants_in_index(const DwarfInfo& info, std::string_view index, const std::string& name) {
  const size_t file_at = name.find('@');
  const ScopedName wanted = ScopedName::parse(name.substr(0, file_at));
  const std::string key = "\n" + wanted.name + "\t";
  std::vector<Match> matches;
  for (size_t at = index.find(key); at != std::string_view::npos; at = index.find(key, at + 1)) {
    const std::string_view rest = index.substr(at + key.size());
    const std::vector<std::string> fields = split(rest.substr(0, rest.find('\n')), "\t");
    const Match match{
        info.entry({static_cast<uint32_t>(std::stoul(fields.at(0))), static_cast<uint32_t>(std::stoul(fields.at(1)))}),
        fields.at(3).substr(2), std::stoll(fields.at(2))};
    if (!wanted.accepts_scope(match.scope.c_str()) && !wanted.accepts_scope(match.inner_scope().c_str())) continue;
    if (file_at == std::string::npos || source_file_matches(name.substr(file_at + 1), match.file().c_str()))
      matches.push_back(match);
  }
  return constants_from(info, std::move(matches), wanted.name);
}

std::vector<Constant> constants_near(const DwarfInfo& info, const Instance& function, const std::string& name) {
  const Entry source = info.entry(function.entry).origin();
  std::vector<Match> matches;
  add_matches(source, name, 0, matches);
  if (matches.empty()) add_matches(source.unit(), name, 0, matches);
  // With dwz, the source's unit may be a shared part, which does not import the rest.
  if (const Entry own = info.entry({function.entry.unit, 0});
      matches.empty() && own.identity() != source.unit().identity()) {
    add_matches(own, name, 0, matches);
  }
  return constants_from(info, std::move(matches), name);
}

}  // namespace spile::debuginfo
