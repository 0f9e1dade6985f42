#include "debuginfo/dwarf_info.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "base/text.hpp"
#include "debuginfo/dwarf_location.hpp"
#include "debuginfo/dwarf_types.hpp"

namespace spile::debuginfo {
namespace {

using Global = DwarfIndex::Global;
using Home = DwarfIndex::Unit::Home;

bool accepts(const TypeName& name, Type::Kind kind) {
  return kind != Type::Kind::other && name.accepts(kind);
}

Dwarf* split_file_of(Dwarf* main, uint64_t skeleton_offset) {
  Dwarf_Die skeleton;
  Dwarf_Die root;
  if (!dwarf_offdie(main, skeleton_offset, &skeleton) ||
      dwarf_cu_info(skeleton.cu, nullptr, nullptr, nullptr, &root, nullptr, nullptr, nullptr) != 0 || !root.cu) {
    return nullptr;
  }
  return dwarf_cu_getdwarf(root.cu);
}

}  // namespace

DwarfInfo::~DwarfInfo() {
  if (exception_frames_) dwarf_cfi_end(exception_frames_);
}

/// libdw reads the header of every unit before the wanted one. The pages that come in around each would add up to
/// most of a kernel's DWARF, so this takes it there in steps and drops them on the way.
void DwarfInfo::approach_unit(uint32_t unit) const {
  constexpr uint32_t step = 64;
  while (units_passed_ + step < unit && index_.units[units_passed_ + step].home == Home::main) {
    units_passed_ += step;
    Dwarf_Die root;
    dwarf_offdie(file_.dwarf(), index_.units[units_passed_].offset, &root);
    file_.release_dwarf_entries();
  }
}

Entry DwarfInfo::entry(DwarfIndex::Reference reference) const {
  approach_unit(reference.unit);
  const DwarfIndex::Unit& unit = index_.units[reference.unit];
  Dwarf* dwarf = file_.dwarf();
  if (unit.home == Home::shared_file) dwarf = dwarf_getalt(dwarf);
  if (unit.home == Home::split_file) dwarf = split_file_of(dwarf, unit.skeleton);
  Dwarf_Die die;
  const auto find = unit.home == Home::type_section ? dwarf_offdie_types : dwarf_offdie;
  if (!dwarf || !find(dwarf, unit.offset + reference.offset, &die))
    throw file_.damaged("a part of its DWARF is missing");
  return Entry(die);
}

std::vector<Dwarf_CFI*> DwarfInfo::frame_tables() const {
  if (!exception_frames_ && !code_.is_relocatable()) exception_frames_ = dwarf_getcfi_elf(code_.handle());
  std::vector<Dwarf_CFI*> tables = {exception_frames_, dwarf_getcfi(file_.dwarf())};
  std::erase(tables, nullptr);
  return tables;
}

TypePtr DwarfInfo::find_type(const TypeName& name) const {
  const ScopedName wanted = ScopedName::parse(name.name);
  std::vector<const DwarfIndex::NamedType*> best;
  for (const DwarfIndex::NamedType& type : index_.types_named(wanted.name)) {
    if (!accepts(name, type.kind) || !wanted.accepts_scope(index_.text(type.scope))) continue;
    if (!best.empty() && std::strlen(index_.text(type.scope)) < std::strlen(index_.text(best[0]->scope))) best.clear();
    if (best.empty() || type.scope == best[0]->scope) best.push_back(&type);
  }
  std::vector<TypePtr> types;
  types.reserve(best.size());
  for (const DwarfIndex::NamedType* type : best) types.push_back(type_from(entry(type->entry), binary_));
  return sole_type(name, std::move(types));
}

TypePtr DwarfInfo::find_type_near(const TypeName& name, const Instance& instance) const {
  for (const Entry& scope : {entry(instance.entry).origin(), entry({instance.entry.unit, 0})}) {
    for (const Entry& candidate : entries_declared_in(scope)) {
      if (accepts(name, kind_of_tag(candidate.tag())) && name.name == candidate.name() &&
          !candidate.has_own(DW_AT_declaration)) {
        return type_from(candidate, binary_);
      }
    }
  }
  return nullptr;
}

bool DwarfInfo::is_visible(const std::string& name, const Instance& function) const {
  // With link-time optimisation, the units of the source are not those of the code.
  const Entry source = entry(function.entry).origin().unit();
  bool has_external = false;
  for (const Global& global : index_.globals_named(name)) {
    if (global.entry.unit == function.entry.unit || entry(global.entry).origin().unit().identity() == source.identity())
      return true;
    has_external = has_external || global.kind != Global::Kind::local;
  }
  // clang records no declarations. The kernel has so many short names that a stray match would be likely.
  if (!has_external || binary_.space() == ir::Space::user) return has_external;
  const std::vector<Entry> declared = source.children();
  return std::any_of(declared.begin(), declared.end(),
                     [&](const Entry& one) { return one.tag() == DW_TAG_variable && name == one.name(); });
}

Place DwarfInfo::locate_static_member(const Entry& member, const Entry& whole) const {
  for (const Global& global : index_.globals_named(member.name())) {
    // Each unit has its own copy of the class, and all of a template's instances have the same line.
    const Entry definition = entry(global.entry);
    if (global.kind != Global::Kind::declaration && ScopedName::parse(index_.text(global.scope)).name == whole.name() &&
        definition.origin().number(DW_AT_decl_line) == member.number(DW_AT_decl_line))
      return locate(definition, Frame{*this});
  }
  return locate(member, Frame{*this});
}

Variable DwarfInfo::variable_of(const Global& global) const {
  const Entry found = entry(global.entry);
  Variable variable{index_.text(global.name), type_of(found, binary_)};
  if (global.kind != Global::Kind::declaration) {
    variable.locate = [this, found] { return locate(found, Frame{*this}); };
    return variable;
  }
  // Assembly code or the linker defines it.
  const std::optional<target::Symbol> symbol = binary_.symbols().find(variable.name);
  variable = variable_in_memory(variable.name, variable.type, binary_.space(), [this, symbol] {
    if (!symbol || symbol->kind == target::SymbolKind::thread_local_object)
      throw Unavailable{"is declared here, but defined elsewhere"};
    return binary_.address_of_variable(symbol->address);
  });
  variable.advice = [] { return "name the module or library that defines it: @var(\"NAME\", \"MODULE\")"; };
  return variable;
}

std::optional<Variable> DwarfInfo::find_global(const std::string& name, const std::string& file,
                                               const Instance* near) const {
  const ScopedName wanted = ScopedName::parse(name);
  const auto path_of = [&](const Global* global) { return index_.text(index_.units[global->entry.unit].path); };
  const auto is_from_file = [&](const Global& global) {
    if (source_file_matches(file, path_of(&global))) return true;
    const Entry found = entry(global.entry);
    const char* declared_in = found.declaration_file();
    return declared_in != nullptr && source_file_matches(file, source_path(found.unit(), declared_in).c_str());
  };
  std::vector<const Global*> found;
  for (const Global& global : index_.globals_named(wanted.name)) {
    // A file sees the external variables of all the others.
    if (wanted.accepts_scope(index_.text(global.scope)) &&
        (file.empty() || global.kind != Global::Kind::local || is_from_file(global))) {
      found.push_back(&global);
    }
  }
  if (found.empty()) return std::nullopt;

  const auto is_near = [&](const Global* global) {
    return file.empty() ? near != nullptr && global->entry.unit == near->entry.unit : is_from_file(*global);
  };
  const auto rank = [&](const Global* global) {
    return std::tuple(global->kind == Global::Kind::declaration, !is_near(global), global->kind,
                      std::strlen(index_.text(global->scope)), std::strlen(path_of(global)));
  };
  const Global* best =
      *std::min_element(found.begin(), found.end(), [&](auto* a, auto* b) { return rank(a) < rank(b); });
  std::erase_if(found, [](const Global* global) { return global->kind != Global::Kind::local; });
  if (best->kind == Global::Kind::local && !is_near(best) && found.size() > 1) {
    throw Error("ambiguous-variable", fmt::format("{} source files each have their own '{}'", found.size(), name),
                fmt::format("choose one, as in @var(\"{}@{}\")", name, path_of(best)));
  }
  return variable_of(*best);
}

}  // namespace spile::debuginfo
