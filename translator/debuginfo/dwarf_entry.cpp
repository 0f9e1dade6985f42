#include "debuginfo/dwarf_entry.hpp"

#include <set>
#include "base/text.hpp"

namespace spile::debuginfo {
namespace {

constexpr int max_origin_chain = 16;

std::optional<Entry> entry_behind(std::optional<Dwarf_Attribute> attribute) {
  Dwarf_Die found;
  if (!attribute || !dwarf_formref_die(&*attribute, &found)) return std::nullopt;
  return Entry(found);
}

}  // namespace

Entry Entry::unit() const {
  Dwarf_Die root;
  return dwarf_diecu(&die_, &root, nullptr, nullptr) ? Entry(root) : *this;
}

std::optional<Entry> Entry::first_child() const {
  Dwarf_Die child;
  if (dwarf_child(&die_, &child) != 0) return std::nullopt;
  return Entry(child);
}

std::optional<Entry> Entry::next_sibling() const {
  Dwarf_Die sibling;
  if (dwarf_siblingof(&die_, &sibling) != 0 || sibling.addr <= die_.addr) return std::nullopt;
  return Entry(sibling);
}

std::vector<Entry> Entry::children() const {
  std::vector<Entry> found;
  for (std::optional<Entry> child = first_child(); child; child = child->next_sibling()) found.push_back(*child);
  return found;
}

std::optional<Dwarf_Attribute> Entry::own_attribute(unsigned name) const {
  Dwarf_Attribute found;
  if (!dwarf_attr(&die_, name, &found)) return std::nullopt;
  return found;
}

std::optional<Dwarf_Attribute> Entry::attribute(unsigned name) const {
  Dwarf_Attribute found;
  if (!dwarf_attr_integrate(&die_, name, &found)) return std::nullopt;
  return found;
}

std::optional<Entry> Entry::own_reference(unsigned name) const {
  return entry_behind(own_attribute(name));
}

std::optional<Entry> Entry::reference(unsigned name) const {
  return entry_behind(attribute(name));
}

std::optional<uint64_t> Entry::number(unsigned name) const {
  std::optional<Dwarf_Attribute> found = attribute(name);
  Dwarf_Word value = 0;
  if (!found || dwarf_formudata(&*found, &value) != 0) return std::nullopt;
  return value;
}

bool Entry::flag(unsigned name) const {
  std::optional<Dwarf_Attribute> found = attribute(name);
  bool value = false;
  return found && dwarf_formflag(&*found, &value) == 0 && value;
}

const char* Entry::text(unsigned name) const {
  std::optional<Dwarf_Attribute> found = attribute(name);
  const char* value = found ? dwarf_formstring(&*found) : nullptr;
  return value ? value : "";
}

Entry Entry::origin() const {
  Entry last = *this;
  for (int step = 0; step < max_origin_chain; step++) {
    std::optional<Entry> next = last.own_reference(DW_AT_abstract_origin);
    if (!next) next = last.own_reference(DW_AT_specification);
    if (!next) break;
    last = *next;
  }
  return last;
}

std::vector<AddressRange> Entry::ranges() const {
  std::vector<AddressRange> found;
  Dwarf_Addr base = 0;
  AddressRange range{};
  for (ptrdiff_t at = 0; (at = dwarf_ranges(&die_, at, &base, &range.start, &range.end)) > 0;) found.push_back(range);
  return found;
}

std::optional<uint64_t> Entry::address(unsigned name) const {
  std::optional<Dwarf_Attribute> found = own_attribute(name);
  Dwarf_Addr value = 0;
  if (!found || dwarf_formaddr(&*found, &value) != 0) return std::nullopt;
  return value;
}

std::optional<uint64_t> Entry::entry_address() const {
  if (const std::optional<uint64_t> entry = address(DW_AT_entry_pc)) return entry;
  if (const std::optional<uint64_t> low = address(DW_AT_low_pc)) return low;
  if (!has_own(DW_AT_ranges)) return std::nullopt;
  // Compilers list the part with the entry first, wherever the linker then puts the cold part.
  const std::vector<AddressRange> parts = ranges();
  if (parts.empty()) return std::nullopt;
  return parts.front().start;
}

const char* Entry::declaration_file() const {
  // The number belongs to the unit that holds the attribute, which link-time optimisation makes another one.
  std::optional<Dwarf_Attribute> found = attribute(DW_AT_decl_file);
  Dwarf_Word number = 0;
  Dwarf_Die root;
  Dwarf_Files* files = nullptr;
  if (!found || dwarf_formudata(&*found, &number) != 0 ||
      !dwarf_cu_die(found->cu, &root, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr) ||
      dwarf_getsrcfiles(&root, &files, nullptr) != 0) {
    return nullptr;
  }
  return dwarf_filesrc(files, number, nullptr, nullptr);
}

bool has_location_list(const Entry& entry) {
  const std::optional<Dwarf_Attribute> location = entry.own_attribute(DW_AT_location);
  return location && (location->form == DW_FORM_sec_offset || location->form == DW_FORM_loclistx);
}

std::vector<Entry> entries_declared_in(const Entry& scope) {
  std::vector<Entry> entries = scope.children();
  std::set<const void*> imported;
  for (size_t i = 0; i < entries.size(); i++) {
    const std::optional<Entry> unit =
        entries[i].tag() == DW_TAG_imported_unit ? entries[i].own_reference(DW_AT_import) : std::nullopt;
    if (!unit || !imported.insert(unit->identity()).second) continue;
    for (const Entry& entry : unit->children()) entries.push_back(entry);
  }
  return entries;
}

std::string source_path(const Entry& unit, const char* path) {
  const std::string folder = unit.text(DW_AT_comp_dir);
  const std::string whole = path[0] != '/' && folder.starts_with('/') ? folder + "/" + path : path;
  std::vector<std::string> names;
  for (std::string& name : split(whole, "/")) {
    if (name == ".." && !names.empty() && names.back() != "..") {
      names.pop_back();
    } else if (name != ".") {
      names.push_back(std::move(name));
    }
  }
  return (whole.starts_with('/') ? "/" : "") + join(names, "/");
}

}  // namespace spile::debuginfo
