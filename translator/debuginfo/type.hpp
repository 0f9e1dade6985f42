// A type of the probed program, the same whether DWARF or BTF described it.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace spile::debuginfo {

class Place;
struct Type;
using TypePtr = std::shared_ptr<const Type>;

constexpr uint64_t byte_bits = 8;
/// Those of a script's numbers, and of a kernel's words.
constexpr uint64_t word_bytes = 8;
constexpr uint64_t word_bits = 64;

struct Member {
  std::string name;  ///< Empty for an anonymous member or a base class.
  TypePtr type;
  uint64_t bit_offset = 0;
  uint64_t bit_size = 0;  ///< 0 unless it is a bit-field.
  bool is_base_class = false;
  /// Of a virtual base class: how far before the virtual table's address its offset is kept.
  std::optional<int64_t> virtual_table_slot;
  uint64_t virtual_table_word_bytes = word_bytes;
};

struct StaticMember {
  std::string name;
  TypePtr type;
  std::function<Place()> locate;
};

/// A C++ object that cannot be copied as bytes is passed by its address.
enum class Copying { as_bytes, by_code, unknown };

struct Enumerator {
  std::string name;
  int64_t value;
};

/// What a type refers to is read only when it is asked for, as types form a large graph with cycles.
struct Type {
  enum class Kind {
    none,
    integer,
    character,
    floating,
    enumeration,
    pointer,
    reference,
    array,
    structure,
    union_type,
    function,
    alias,      ///< A typedef.
    qualified,  ///< The name is "const" or the like.
    other,
  };

  bool has_members() const { return kind == Kind::structure || kind == Kind::union_type; }
  bool is_pointer() const { return kind == Kind::pointer || kind == Kind::reference; }

  Kind kind = Kind::none;
  std::string name;
  uint64_t size = 0;  ///< Not of arrays, aliases and qualified types: see size_of().
  bool is_signed = false;
  std::optional<uint64_t> length;  ///< Of an array.
  /// Of a pointer, array, alias or qualified type.
  std::function<TypePtr()> target;
  /// Missing if the type is only declared.
  std::function<std::vector<Member>()> members;
  /// Of an enumeration, in the source's order. Missing if they are not known.
  std::function<std::vector<Enumerator>()> enumerators;
  /// Of a type that is only declared. Gives null if it is defined nowhere.
  std::function<TypePtr()> definition;
  /// These two are of a C++ class, apart from its members and bases.
  std::function<Copying()> copying;
  std::function<std::vector<StaticMember>()> static_members;
};

/// Without typedefs and qualifiers, and defined if it can be.
TypePtr underlying(TypePtr type);
/// Nothing for void, functions, arrays of unknown length and types that are only declared.
std::optional<uint64_t> size_of(const TypePtr& type);
/// As C would write it.
std::string spelling(const TypePtr& type);

TypePtr void_type();
TypePtr integer_type(uint64_t size, bool is_signed);
TypePtr pointer_to(TypePtr target, uint64_t size = word_bytes);

/// What @cast is given: "file", "struct file", "geometry::Box" or "irq_info{irq}".
struct TypeName {
  static TypeName parse(const std::string& text);
  bool accepts(Type::Kind found) const { return !kind || *kind == found; }

  std::optional<Type::Kind> kind;
  std::string name;
  /// Of several structures with the name, the one that has this.
  std::string member;
};

/// The one among types of that name which `name` means; null if there is none. Throws if it could mean several.
TypePtr sole_type(const TypeName& name, std::vector<TypePtr> candidates);

struct Parameter {
  std::string name;
  TypePtr type;
};

struct Signature {
  TypePtr result;
  std::vector<Parameter> parameters;
  bool is_variadic = false;
};

}  // namespace spile::debuginfo
