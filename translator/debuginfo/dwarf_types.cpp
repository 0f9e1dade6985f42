#include "debuginfo/dwarf_types.hpp"

#include <algorithm>

#include "debuginfo/dwarf_info.hpp"

namespace spile::debuginfo {
namespace {

using Kind = Type::Kind;

void describe_base_type(const Entry& entry, Type& type) {
  const uint64_t encoding = entry.number(DW_AT_encoding).value_or(0);
  type.is_signed = encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
  if (encoding == DW_ATE_signed_char || encoding == DW_ATE_unsigned_char) type.kind = Kind::character;
  if (encoding == DW_ATE_float || encoding == DW_ATE_decimal_float) type.kind = Kind::floating;
  if (encoding == DW_ATE_complex_float) type.kind = Kind::other;
}

bool is_signed_enumeration(const Entry& entry) {
  Dwarf_Die base;
  const std::optional<Entry> declared = entry.reference(DW_AT_type);
  const Entry encoded = declared && dwarf_peel_type(declared->die(), &base) == 0 ? Entry(base) : entry;
  if (const std::optional<uint64_t> encoding = encoded.number(DW_AT_encoding)) {
    return *encoding == DW_ATE_signed || *encoding == DW_ATE_signed_char;
  }
  const std::vector<Entry> values = entry.children();
  return std::any_of(values.begin(), values.end(), [](const Entry& value) {
    const std::optional<Dwarf_Attribute> constant = value.own_attribute(DW_AT_const_value);
    return constant && constant->form == DW_FORM_sdata &&
           static_cast<int64_t>(value.number(DW_AT_const_value).value_or(0)) < 0;
  });
}

/// One entry holds all the dimensions of an array.
TypePtr array_from(const Entry& entry, size_t dimension, Binary& binary) {
  std::vector<Entry> ranges = entry.children();
  std::erase_if(ranges, [](const Entry& child) { return child.tag() != DW_TAG_subrange_type; });
  if (dimension > 0 && dimension >= ranges.size()) return type_of(entry, binary);
  Type type{.kind = Kind::array, .name = entry.has_own(DW_AT_GNU_vector) ? "vector" : ""};
  if (dimension < ranges.size()) {
    const std::optional<uint64_t> last = ranges[dimension].number(DW_AT_upper_bound);
    type.length = last ? *last + 1 : ranges[dimension].number(DW_AT_count);
  }
  type.target = [entry, dimension, &binary] { return array_from(entry, dimension + 1, binary); };
  return std::make_shared<const Type>(std::move(type));
}

/// The offset is a constant, an expression that adds one, or for a virtual base: dup, deref, N, minus, deref, plus.
bool read_offset(const Entry& entry, Member& member) {
  std::optional<Dwarf_Attribute> location = entry.own_attribute(DW_AT_data_member_location);
  Dwarf_Op* ops = nullptr;
  size_t count = 0;
  if (!location) return true;
  if (const std::optional<uint64_t> offset = entry.number(DW_AT_data_member_location)) {
    member.bit_offset = *offset * byte_bits;
    return true;
  }
  if (dwarf_getlocation(&*location, &ops, &count) != 0) return false;
  if (count == 1 && ops[0].atom == DW_OP_plus_uconst) {
    member.bit_offset = ops[0].number * byte_bits;
    return true;
  }
  constexpr size_t virtual_base_length = 6;
  if (count != virtual_base_length || ops[0].atom != DW_OP_dup || ops[3].atom != DW_OP_minus) return false;
  const bool is_literal = ops[2].atom >= DW_OP_lit0 && ops[2].atom <= DW_OP_lit31;
  member.virtual_table_slot = is_literal ? ops[2].atom - DW_OP_lit0 : ops[2].number;
  return true;
}

std::vector<Member> members_of(const Entry& whole, Binary& binary) {
  std::vector<Member> members;
  for (const Entry& entry : whole.children()) {
    const bool is_base_class = entry.tag() == DW_TAG_inheritance;
    if ((entry.tag() != DW_TAG_member && !is_base_class) || entry.has_own(DW_AT_declaration)) continue;
    Member member{entry.name(), type_of(entry, binary), 0, entry.number(DW_AT_bit_size).value_or(0), is_base_class};
    if (!read_offset(entry, member)) continue;
    member.virtual_table_word_bytes = binary.abi().word_bytes;
    member.bit_offset += entry.number(DW_AT_data_bit_offset).value_or(0);
    // The older form counts down from the top of a storage unit.
    if (const std::optional<uint64_t> from_top = entry.number(DW_AT_bit_offset)) {
      const uint64_t unit = entry.number(DW_AT_byte_size).value_or(size_of(member.type).value_or(0));
      member.bit_offset += unit * byte_bits - *from_top - member.bit_size;
    }
    members.push_back(std::move(member));
  }
  return members;
}

std::vector<StaticMember> static_members_of(const Entry& whole, Binary& binary) {
  std::vector<StaticMember> members;
  for (const Entry& entry : whole.children()) {
    if (entry.tag() != DW_TAG_variable && (entry.tag() != DW_TAG_member || !entry.has_own(DW_AT_declaration))) continue;
    members.push_back({entry.name(), type_of(entry, binary),
                       [entry, whole, &binary] { return binary.dwarf()->locate_static_member(entry, whole); }});
  }
  return members;
}

bool is_reference_to(const Entry& parameter, const Entry& whole) {
  const std::optional<Entry> type = parameter.reference(DW_AT_type);
  const std::optional<Entry> target =
      type && kind_of_tag(type->tag()) == Kind::reference ? type->reference(DW_AT_type) : std::nullopt;
  Dwarf_Die plain;
  if (!target || dwarf_peel_type(target->die(), &plain) != 0) return false;
  return std::string_view(Entry(plain).own_reference(DW_AT_signature).value_or(Entry(plain)).name()) == whole.name();
}

/// As the Itanium C++ ABI has it. clang states the answer, and gcc leaves it to be worked out.
Copying copying_of(const Entry& whole) {
  if (const std::optional<uint64_t> stated = whole.number(DW_AT_calling_convention))
    return *stated == DW_CC_pass_by_reference ? Copying::by_code : Copying::as_bytes;
  const std::string_view name = whole.name();
  bool has_deleted_copy = false;
  bool has_trivial_copy = false;
  bool may_have_copy = false;
  for (const Entry& entry : whole.children()) {
    if (entry.has_own(DW_AT_virtuality)) return Copying::by_code;
    if (entry.tag() != DW_TAG_subprogram) continue;
    const bool is_trivial = entry.number(DW_AT_defaulted) == DW_DEFAULTED_in_class;
    if (entry.name()[0] == '~' && !is_trivial && !entry.flag(DW_AT_deleted)) return Copying::by_code;
    if (name.substr(0, name.find('<')) != entry.name()) continue;
    std::vector<Entry> parameters = entry.children();
    std::erase_if(parameters, [](const Entry& parameter) { return parameter.flag(DW_AT_artificial); });
    if (parameters.empty() || !is_reference_to(parameters[0], whole)) continue;
    if (parameters.size() > 1) {
      may_have_copy = true;  // It is one if the others have defaults, which DWARF does not tell.
    } else if (entry.flag(DW_AT_deleted)) {
      has_deleted_copy = true;
    } else if (is_trivial) {
      has_trivial_copy = true;
    } else {
      return Copying::by_code;
    }
  }
  if (has_deleted_copy && !has_trivial_copy) return Copying::by_code;
  return may_have_copy ? Copying::unknown : Copying::as_bytes;
}

const char* qualifier_of(int tag) {
  switch (tag) {
    case DW_TAG_const_type: return "const";
    case DW_TAG_volatile_type: return "volatile";
    case DW_TAG_restrict_type: return "restrict";
    case DW_TAG_atomic_type: return "_Atomic";
    default: return nullptr;
  }
}

}  // namespace

Kind kind_of_tag(int tag) {
  switch (tag) {
    case DW_TAG_base_type: return Kind::integer;
    case DW_TAG_enumeration_type: return Kind::enumeration;
    case DW_TAG_pointer_type: return Kind::pointer;
    case DW_TAG_reference_type:
    case DW_TAG_rvalue_reference_type: return Kind::reference;
    case DW_TAG_array_type: return Kind::array;
    case DW_TAG_structure_type:
    case DW_TAG_class_type: return Kind::structure;
    case DW_TAG_union_type: return Kind::union_type;
    case DW_TAG_subroutine_type: return Kind::function;
    case DW_TAG_typedef: return Kind::alias;
    default: return qualifier_of(tag) ? Kind::qualified : Kind::other;
  }
}

std::vector<Enumerator> enumerators_of(const Entry& enumeration) {
  std::vector<Enumerator> found;
  for (const Entry& entry : enumeration.children()) {
    const std::optional<uint64_t> value = entry.number(DW_AT_const_value);
    if (value && entry.tag() == DW_TAG_enumerator) found.push_back({entry.name(), static_cast<int64_t>(*value)});
  }
  return found;
}

TypePtr type_from(const Entry& given, Binary& binary) {
  const Entry entry = given.own_reference(DW_AT_signature).value_or(given);
  Type type{kind_of_tag(entry.tag()), entry.name(), entry.number(DW_AT_byte_size).value_or(0)};
  type.target = [entry, &binary] { return type_of(entry, binary); };
  switch (type.kind) {
    case Kind::array: return array_from(entry, 0, binary);
    case Kind::integer: describe_base_type(entry, type); break;
    case Kind::enumeration:
      type.is_signed = is_signed_enumeration(entry);
      if (!entry.has_own(DW_AT_declaration)) type.enumerators = [entry] { return enumerators_of(entry); };
      break;
    case Kind::pointer:
    case Kind::reference: type.size = binary.abi().word_bytes; break;
    case Kind::qualified: type.name = qualifier_of(entry.tag()); break;
    case Kind::structure:
    case Kind::union_type:
      if (entry.has_own(DW_AT_declaration)) {
        type.definition = [name = TypeName{type.kind, type.name}, &binary] { return binary.definition_of(name); };
      } else {
        type.members = [entry, &binary] { return members_of(entry, binary); };
        type.copying = [entry] { return copying_of(entry); };
        type.static_members = [entry, &binary] { return static_members_of(entry, binary); };
      }
      break;
    default: break;
  }
  return std::make_shared<const Type>(std::move(type));
}

TypePtr type_of(const Entry& entry, Binary& binary) {
  const std::optional<Entry> type = entry.reference(DW_AT_type);
  return type ? type_from(*type, binary) : void_type();
}

}  // namespace spile::debuginfo
