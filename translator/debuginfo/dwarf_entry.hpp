// libdw's entries in a form that C++ can loop over. Only the dwarf_*.cpp files include this.
#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace spile::debuginfo {

/// How deep entries may nest. Only damaged DWARF comes near it.
constexpr int max_entry_depth = 200;

struct AddressRange {
  bool holds(uint64_t address) const { return address >= start && address < end; }

  uint64_t start;
  uint64_t end;
};

/// A debugging information entry. What cannot be read counts as absent.
class Entry {
 public:
  explicit Entry(const Dwarf_Die& die) : die_(die) {}

  Dwarf_Die* die() const { return &die_; }
  /// Tells entries apart, across files too.
  const void* identity() const { return die_.addr; }
  int tag() const { return dwarf_tag(&die_); }
  Entry unit() const;

  std::optional<Entry> first_child() const;
  std::optional<Entry> next_sibling() const;
  std::vector<Entry> children() const;

  bool has_own(unsigned name) const { return dwarf_hasattr(&die_, name) != 0; }
  std::optional<Dwarf_Attribute> own_attribute(unsigned name) const;
  std::optional<Entry> own_reference(unsigned name) const;

  // These also look at the declaration or abstract function that the entry completes.
  std::optional<Dwarf_Attribute> attribute(unsigned name) const;
  std::optional<Entry> reference(unsigned name) const;
  std::optional<uint64_t> number(unsigned name) const;
  bool flag(unsigned name) const;
  const char* text(unsigned name) const;
  const char* name() const { return text(DW_AT_name); }
  /// The last of that chain.
  Entry origin() const;

  std::vector<AddressRange> ranges() const;
  bool holds(uint64_t address) const { return dwarf_haspc(&die_, address) == 1; }
  /// Where its code is entered.
  std::optional<uint64_t> entry_address() const;
  std::optional<uint64_t> address(unsigned name) const;

  /// As the line table has it; null if it is not known.
  const char* declaration_file() const;

 private:
  mutable Dwarf_Die die_;
};

bool has_location_list(const Entry& entry);

/// A scope's children, with those of the units that it imports, where dwz puts what source files share.
std::vector<Entry> entries_declared_in(const Entry& scope);

/// A path of `unit`'s line table, made absolute if it can be and without "." and "..".
std::string source_path(const Entry& unit, const char* path);

}  // namespace spile::debuginfo
