// A file's DWARF, reached through its index.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "debuginfo/binary.hpp"
#include "debuginfo/dwarf_index.hpp"
#include "debuginfo/value.hpp"

struct Dwarf_CFI_s;

namespace spile::debuginfo {

class Entry;
using Instance = DwarfIndex::Instance;

/// Optimised code can have several statements at one address, as all but the last take no instruction. gcc numbers
/// them from 0 as views, and a variable may have a different value in each.
constexpr uint32_t last_view = UINT32_MAX - 1;

/// The types and variables that it gives refer to it, so it must outlive them.
class DwarfInfo {
 public:
  /// `code` holds the instructions that `file` describes, and may be the same file.
  DwarfInfo(const target::ElfFile& file, const target::ElfFile& code, DwarfIndex index, Binary& binary)
      : file_(file), code_(code), index_(std::move(index)), binary_(binary) {}
  DwarfInfo(const DwarfInfo&) = delete;
  DwarfInfo& operator=(const DwarfInfo&) = delete;
  ~DwarfInfo();

  const DwarfIndex& index() const { return index_; }
  const target::ElfFile& file() const { return file_; }
  const target::ElfFile& code() const { return code_; }
  Binary& binary() const { return binary_; }

  /// Null if there is none. Throws if there are several.
  TypePtr find_type(const TypeName& name) const;
  /// The one that the source file of `instance` sees, as two files may give one name to different types.
  TypePtr find_type_near(const TypeName& name, const Instance& instance) const;
  /// With a file pattern, only from such source files. Otherwise first from that of `near`, if that is not null.
  /// Throws if only several files' private variables have the name.
  std::optional<Variable> find_global(const std::string& name, const std::string& file, const Instance* near) const;
  /// Whether the function's source could use a global variable of this name.
  bool is_visible(const std::string& name, const Instance& function) const;

  // For the other dwarf_*.cpp files.
  Entry entry(DwarfIndex::Reference reference) const;
  /// `member` is its declaration in the class `whole`.
  Place locate_static_member(const Entry& member, const Entry& whole) const;
  /// The tables of .eh_frame and .debug_frame that there are.
  std::vector<Dwarf_CFI_s*> frame_tables() const;

 private:
  void approach_unit(uint32_t unit) const;
  Variable variable_of(const DwarfIndex::Global& global) const;

  const target::ElfFile& file_;
  const target::ElfFile& code_;
  DwarfIndex index_;
  Binary& binary_;
  mutable uint32_t units_passed_ = 0;
  mutable Dwarf_CFI_s* exception_frames_ = nullptr;
};

}  // namespace spile::debuginfo
