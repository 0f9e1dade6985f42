// The names in a file's DWARF, so that finding one does not mean reading it all.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "base/files.hpp"
#include "debuginfo/type.hpp"
#include "elf/elf_file.hpp"

namespace spile::debuginfo {

/// A view of flat bytes. Every name, scope and path in its records is an offset for text().
class DwarfIndex {
 public:
  /// Names the layout of the records in the cache.
  static constexpr const char* format = "dwarf-index-2";

  struct Unit {
    /// The path of a unit that is nowhere is that of its .dwo file, or empty if it is damaged.
    enum class Home : uint8_t { main, type_section, shared_file, split_file, nowhere };

    uint64_t offset;    ///< Of its root entry.
    uint64_t skeleton;  ///< For a split unit: the offset of its stand-in in the main file.
    uint32_t path;
    Home home;
    bool is_optimised;
    bool is_from_clang;
    bool is_c_family;
  };

  /// An entry, by its distance from its unit's root.
  struct Reference {
    uint32_t unit;
    uint32_t offset;
  };

  /// As the source defines it.
  struct Function {
    uint32_t name;
    uint32_t scope;  ///< "geometry::Box"
    uint32_t file;
    uint32_t line;
    uint32_t line_limit;  ///< Its text ends before this line, where the next function's starts.
    uint32_t first_instance;
    uint32_t instance_count;
  };

  /// A copy of a function's code.
  struct Instance {
    bool is_inlined() const { return entry.offset != outer_offset; }

    uint64_t address;
    Reference entry;
    uint32_t outer_offset;  ///< Of the function that is really called, in the same unit.
    uint32_t function : 31;
    /// The compiler split off the function's tail and inlined that again, so no call starts here.
    uint32_t is_tail : 1;
  };

  struct CodeRange {
    uint64_t address;
    uint32_t size;
    uint32_t instance;
  };

  struct Global {
    enum class Kind : uint32_t { external, local, declaration };

    uint32_t name;
    uint32_t scope;
    Reference entry;
    Kind kind;
  };

  struct NamedType {
    uint32_t name;
    uint32_t scope;
    Reference entry;
    Type::Kind kind;
  };

  static std::string build(const target::ElfFile& file);
  explicit DwarfIndex(Blob bytes);

  const char* text(uint32_t offset) const { return strings_ + offset; }
  /// With its scope.
  std::string full_name(const Function& function) const;
  const Unit& unit_of(const Instance& instance) const { return units[instance.entry.unit]; }
  const Function& function_of(const Instance& instance) const { return functions[instance.function]; }
  std::span<const Instance> instances_of(const Function& function) const {
    return instances.subspan(function.first_instance, function.instance_count);
  }
  /// The function, not inlined, whose code is there; null if there is none.
  const Instance* instance_containing(uint64_t address) const;

  /// In words, the units that could not be read; empty if all could.
  std::string missing_units() const;

  std::span<const Function> functions_starting_with(std::string_view prefix) const;
  std::span<const Global> globals_named(std::string_view name) const;
  std::span<const NamedType> types_named(std::string_view name) const;

  std::span<const Unit> units;
  // These three are sorted by name.
  std::span<const Function> functions;
  std::span<const Global> globals;
  std::span<const NamedType> types;
  std::span<const Instance> instances;

 private:
  Blob bytes_;
  std::span<const CodeRange> ranges_;
  const char* strings_ = nullptr;
};

/// "a::b<c::d>::e" as "a::b<c::d>" and "e".
struct ScopedName {
  static ScopedName parse(const std::string& text);
  /// The wanted scope is a pattern for the innermost scopes, so an empty one accepts any.
  bool accepts_scope(const char* found) const;

  std::string scope;
  std::string name;
};

/// A pattern may leave out the folders at the start of a path.
bool source_file_matches(const std::string& pattern, const char* path);

}  // namespace spile::debuginfo
