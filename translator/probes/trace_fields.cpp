// An event's record is a struct trace_event_raw_CLASS. A field of variable length lies after that, and the structure
// has its place: a length in the upper 16 bits, and an offset in the lower.
#include "probes/trace_fields.hpp"

#include <fmt/core.h>

#include "debuginfo/value.hpp"
#include "ir/trace_record.hpp"

namespace spile::probes {
namespace {

using debuginfo::Detail;
using debuginfo::ObjectPtr;
using debuginfo::Piece;
using debuginfo::TypePtr;
using Kind = debuginfo::Type::Kind;

constexpr ir::Space kernel = ir::Space::kernel;
constexpr int half_place_bytes = 2;
constexpr int64_t place_bytes = 4;
/// The offset counts from the record's start, or from the end of the place.
constexpr std::string_view absolute_place = "__data_loc_";
constexpr std::string_view relative_place = "__rel_loc_";

ir::Node in_record(int64_t offset) {
  return ir::plus(ir::call_native(ir::trace_record_native, ir::Type::number), offset);
}

ObjectPtr text_field(const std::string& name, ir::Node text) {
  return debuginfo::make_text("$" + name, [text = std::move(text)](Detail detail) {
    return detail == Detail::plain ? text : ir::sprint("\"%s\"", ir::list(text));
  });
}

/// The kernel spells the type as its source does, so this knows no more than the size of some.
TypePtr element_type(const std::string& spelling, Image& image) {
  if (contains(spelling, "long") || contains(spelling, "cpumask"))
    return debuginfo::integer_type(debuginfo::word_bytes, spelling == "long");
  const TypePtr found = image.find_type(debuginfo::TypeName::parse(spelling));
  return found ? found : debuginfo::void_type();
}

TraceField variable_field(const debuginfo::Member& member, const target::Tracepoint& tracepoint, Image& image) {
  const bool is_relative = member.name.starts_with(relative_place);
  const std::string name = member.name.substr((is_relative ? relative_place : absolute_place).size());
  const auto place = static_cast<int64_t>(member.bit_offset / debuginfo::byte_bits);
  ir::Node address = ir::binary(BinaryOperator::add, in_record(is_relative ? place + place_bytes : 0),
                                ir::load(kernel, in_record(place), half_place_bytes, false));
  const auto array = tracepoint.arrays.find(name);
  if (array == tracepoint.arrays.end()) {
    ir::Node length = ir::load(kernel, in_record(place + half_place_bytes), half_place_bytes, false);
    ir::Node text = ir::load_string(kernel, std::move(address));
    return {name, text_field(name, ir::sprint("%.*s", ir::list(std::move(length), std::move(text))))};
  }
  const TypePtr pointer = debuginfo::pointer_to(element_type(array->second, image));
  return {name, debuginfo::make_object("$" + name, {pointer, {kernel, Piece::computed(std::move(address))}})};
}

ObjectPtr fixed_field(const debuginfo::Member& member) {
  const debuginfo::Value value = debuginfo::Value{nullptr, {kernel, Piece::in_memory(in_record(0))}}.member(member);
  const TypePtr type = debuginfo::underlying(member.type);
  if (type->kind == Kind::array && debuginfo::spelling(type->target()) == "char") {
    const auto limit = static_cast<int64_t>(type->length.value_or(0));
    return text_field(member.name, ir::load_string(kernel, value.place.address(), limit));
  }
  const bool is_number = type->kind != Kind::array && !type->has_members() && type->size <= debuginfo::word_bytes;
  if (!is_number) return debuginfo::make_object("$" + member.name, value);
  // The record is a copy, so a write must be refused rather than lost.
  return debuginfo::make_object("$" + member.name, {member.type, {kernel, Piece::computed(value.read_scalar())}});
}

}  // namespace

std::vector<TraceField> fields_of(const target::Tracepoint& tracepoint, Image& image) {
  if (tracepoint.event_class.empty()) return {};
  const debuginfo::TypeName name{Kind::structure, "trace_event_raw_" + tracepoint.event_class};
  // Where there is BTF, it is not worth indexing DWARF to learn that this has no such type either.
  const TypePtr record = image.btf() ? image.btf()->find_type(name) : image.find_type(name);
  if (!record || !record->members) return {};
  std::vector<TraceField> fields;
  for (const debuginfo::Member& member : record->members()) {
    if (member.bit_offset == 0 || member.name == "__data") continue;
    if (member.name.starts_with(absolute_place) || member.name.starts_with(relative_place)) {
      fields.push_back(variable_field(member, tracepoint, image));
    } else {
      fields.push_back({member.name, fixed_field(member)});
    }
  }
  return fields;
}

}  // namespace spile::probes
