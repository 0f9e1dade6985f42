#include "debuginfo/pretty.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "abi/layout.h"
#include "base/text.hpp"

namespace spile::debuginfo {
namespace {

using Kind = Type::Kind;

/// Past this much fixed text a string of the default length is long full, and more fields only slow the compiler.
constexpr size_t max_format_length = 2048;
/// A layout costs little to compile, and about half of it is not shown.
constexpr size_t max_layout_length = 16384;
/// Of the enumerations in one layout. Those that come after so much are shown as numbers.
constexpr size_t max_names_length = 65536;
constexpr int max_depth = 32;

/// Natives have no declarations yet, so any of them may.
bool may_fail(const ir::Node& node) {
  bool found = false;
  ir::walk(node, [&](const ir::Node& part) {
    const ir::Native* operation = ir::operation_of(part);
    found = found || part.op == ir::Op::anchor || part.op == ir::Op::native ||
            (operation && (operation->effects & ir::may_fail) != 0);
  });
  return found;
}

/// An array of uint8_t or u8 holds numbers, though those are character types too.
bool is_text_element(const TypePtr& element) {
  if (underlying(element)->kind != Kind::character) return false;
  return !contains(spelling(element), "8");
}

/// An enumeration's constants, as abi/layout.h has them.
std::string names_of(const Type& enumeration) {
  std::string names;
  for (const Enumerator& constant : enumeration.enumerators())
    names += fmt::format("%={},{};", static_cast<uint64_t>(constant.value), constant.name);
  return names;
}

/// A virtual base class can only be found when the probe fires.
struct HasNoLayout {};

/// Makes a format with an argument for each field or, for a structure in memory, a layout: see abi/layout.h.
class Printer {
 public:
  explicit Printer(bool is_deep, bool makes_layout = false) : is_deep_(is_deep), makes_layout_(makes_layout) {}

  void add_text(std::string_view text) { format_ += replace_all(text, "%", "%%"); }

  void add_field(const char* conversion, ir::Node value) {
    format_ += conversion;
    arguments_.push_back(std::move(value));
  }

  void add_value(const Value& value, int depth) {
    try {
      add_available(value, depth);
    } catch (const Unavailable&) {
      add_text("?");
    }
  }

  void add_in_hexadecimal(const Value& value) {
    const TypePtr type = underlying(value.type);
    if (!value.place.why_missing().empty()) return add_text("?");
    if (type->has_members()) return add_text("{...}");
    if (type->kind == Kind::array) return add_text("[...]");
    try {
      ir::Node number = value.read_scalar();
      if (!may_fail(number)) return add_field("0x%x", std::move(number));
      add_field("%s", ir::or_else(ir::sprint("0x%x", ir::list(std::move(number))), ir::string("?")));
    } catch (const Unavailable&) {
      add_text("?");
    }
  }

  ir::Node finish() { return ir::sprint(format_, std::move(arguments_)); }

 private:
  /// False if the structure needs a field-by-field format after all.
  bool add_by_layout(const Value& value, const Type& type, int depth) {
    if (makes_layout_ || !value.place.is_in_memory()) return false;
    const ir::Space space = value.place.space();
    Printer printer(is_deep_, true);
    try {
      printer.add_structure({value.type, Place(space, Piece::in_memory(ir::number(0)))}, type, depth);
    } catch (const HasNoLayout&) {
      return false;
    }
    ir::Node layout = ir::table(std::move(printer.format_));
    add_field("%s", ir::call_native(
                        "__show_layout", ir::Type::string,
                        ir::list(ir::number(static_cast<int64_t>(space)), value.place.address(), std::move(layout))));
    return true;
  }

  void add_to_layout(stp_field_kind kind, const Value& value, uint64_t size) {
    const ir::Node offset = value.place.address();
    if (offset.op != ir::Op::number) throw HasNoLayout();
    format_ +=
        fmt::format("%{:c}{},{},{};", static_cast<char>(kind), offset.number, value.bit_size == 0 ? 0 : shift_, size);
  }

  void add_scalar(const char* conversion, stp_field_kind kind, const Value& value) {
    if (!makes_layout_) return add_field(conversion, value.read_scalar());
    const uint64_t bits = value.bit_size != 0 ? value.bit_size : underlying(value.type)->size * byte_bits;
    if (bits == 0 || bits > word_bits) return add_text("?");
    add_to_layout(kind, value, bits);
  }

  void add_enumeration(const Value& value, const Type& type) {
    const std::string names = names_of(type);
    if (!makes_layout_) {
      return add_field(
          "%s", ir::call_native("__show_enumerator", ir::Type::string,
                                ir::list(value.read_scalar(), ir::number(type.is_signed ? 1 : 0), ir::table(names))));
    }
    add_integer(value, type);
    format_ += names;
    names_length_ += names.size();
  }

  void add_integer(const Value& value, const Type& type) {
    add_scalar(type.is_signed ? "%d" : "%u", type.is_signed ? STP_FIELD_SIGNED : STP_FIELD_UNSIGNED, value);
  }

  void add_available(const Value& value, int depth) {
    const TypePtr type = underlying(value.type);
    if (type->has_members()) return add_structure(value, *type, depth);
    if (type->is_pointer()) return add_pointer(value, *type, depth);
    if (type->kind == Kind::array) return add_array(value, *type, depth);
    if (type->kind == Kind::character && value.bit_size == 0) return add_scalar("'%#c'", STP_FIELD_CHARACTER, value);
    if (type->kind != Kind::integer && type->kind != Kind::character && type->kind != Kind::enumeration)
      return add_text("?");
    const bool has_names = type->enumerators && type->size > 0 && type->size <= word_bytes;
    if (has_names && names_length_ < max_names_length) return add_enumeration(value, *type);
    add_integer(value, *type);
  }

  bool is_too_deep(int depth) const { return depth > (is_deep_ ? max_depth : 0); }

  void add_structure(const Value& value, const Type& type, int depth) {
    if (is_too_deep(depth) || !type.members) return add_text("{...}");
    if (add_by_layout(value, type, depth)) return;
    add_text("{");
    bool is_first = true;
    add_members(value, type, depth, is_first, 0);
    add_text("}");
  }

  /// Its own members, then those of its base classes.
  void add_members(const Value& value, const Type& type, int depth, bool& is_first, int inheritance) {
    std::vector<Member> members = type.members();
    std::stable_partition(members.begin(), members.end(), [](const Member& member) { return !member.is_base_class; });
    for (const Member& member : members) {
      const TypePtr member_type = underlying(member.type);
      const bool is_padding = member.name.empty() && !member_type->has_members();
      if (is_padding || member.name.starts_with("_vptr") || is_full_) continue;
      if (member.is_base_class) {
        if (member_type->members && inheritance < max_depth &&
            (!member.virtual_table_slot || value.place.is_in_memory())) {
          add_members(value.member(member), *member_type, depth, is_first, inheritance + 1);
        }
        continue;
      }
      if (!std::exchange(is_first, false)) add_text(", ");
      is_full_ = format_.size() - names_length_ > (makes_layout_ ? max_layout_length : max_format_length);
      if (is_full_) return add_text("...");
      const char* anonymous = member_type->kind == Kind::union_type ? "<union>" : "<struct>";
      add_text((member.name.empty() ? anonymous : "." + member.name) + "=");
      shift_ = member.bit_offset % byte_bits;
      add_value(value.member(member), depth + 1);
    }
  }

  void add_pointer(const Value& value, const Type& type, int depth) {
    const Kind target = underlying(type.target())->kind;
    if (target == Kind::character && type.kind == Kind::pointer) {
      if (makes_layout_) return add_to_layout(STP_FIELD_TEXT_POINTER, value, type.size * byte_bits);
      const ir::Node address = value.read_scalar();
      return add_field("%s", ir::or_else(ir::sprint("\"%s\"", ir::list(ir::load_string(value.place.space(), address))),
                                         ir::sprint("0x%x", ir::list(address))));
    }
    // Only the outermost pointer is followed, as the others may lead anywhere.
    const bool is_followed = depth == 0 && !has_followed_ && target != Kind::function && size_of(type.target());
    if (!is_followed) return add_scalar("0x%x", STP_FIELD_ADDRESS, value);
    has_followed_ = true;
    add_available({type.target(), value.place.follow(type.size)}, depth);
  }

  void add_array(const Value& value, const Type& type, int depth) {
    if (is_text_element(type.target()) && value.place.is_in_memory()) {
      if (makes_layout_) return add_to_layout(STP_FIELD_TEXT_ARRAY, value, type.length.value_or(0));
      const auto limit = static_cast<int64_t>(type.length.value_or(0));
      return add_field("\"%s\"", ir::load_string(value.place.space(), value.place.address(), limit));
    }
    if (is_too_deep(depth) || type.length.value_or(0) == 0) return add_text("[...]");
    add_text("[");
    const TypePtr element = underlying(type.target());
    const bool is_byte = element->kind == Kind::character;
    add_value({is_byte ? integer_type(1, element->is_signed) : element, value.place.part_at(0)}, depth + 1);
    add_text(type.length == 1 ? "]" : ", ...]");
  }

  bool is_deep_;
  bool makes_layout_;
  uint64_t shift_ = 0;  ///< Of the current member, within its first byte.
  size_t names_length_ = 0;
  bool has_followed_ = false;
  bool is_full_ = false;
  std::string format_;
  std::vector<ir::Node> arguments_;
};

}  // namespace

ir::Node pretty_print(const Value& value, bool is_deep) {
  Printer printer(is_deep);
  printer.add_value(value, 0);
  ir::Node text = printer.finish();
  return may_fail(text) ? ir::or_else(std::move(text), ir::string("ERROR")) : text;
}

ir::Node print_variables(const std::vector<Variable>& variables, Detail detail) {
  Printer printer(false);
  for (const Variable& variable : variables) {
    printer.add_text((&variable == variables.data() ? "" : " ") + variable.name + "=");
    const Value value{variable.type, variable.locate()};
    if (detail == Detail::plain || !value.place.why_missing().empty()) {
      printer.add_in_hexadecimal(value);
    } else {
      printer.add_field("%s", pretty_print(value, detail == Detail::deep));
    }
  }
  return printer.finish();
}

}  // namespace spile::debuginfo
