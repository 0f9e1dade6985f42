// Picks the entry of a location list that holds at an address.
#include "debuginfo/dwarf_location.hpp"

namespace spile::debuginfo {
namespace {

bool is_list(const Dwarf_Attribute& attribute) {
  return attribute.form == DW_FORM_sec_offset || attribute.form == DW_FORM_loclistx ||
         attribute.form == DW_FORM_data4 || attribute.form == DW_FORM_data8;
}

uint64_t take_uleb128(std::string_view& bytes) {
  uint64_t value = 0;
  for (uint64_t shift = 0; !bytes.empty() && shift < word_bits; shift += 7) {
    const auto byte = static_cast<uint8_t>(bytes.front());
    bytes.remove_prefix(1);
    value |= uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) break;
  }
  return value;
}

/// The first and the limit view of each entry of the variable's list. Empty if they are not recorded.
std::string_view views_of(const Entry& variable, const DwarfInfo& info) {
  std::optional<Dwarf_Attribute> attribute = variable.own_attribute(DW_AT_GNU_locviews);
  Dwarf_Half version = 0;
  if (!attribute || attribute->form != DW_FORM_sec_offset || dwarf_cu_getdwarf(attribute->cu) != info.file().dwarf() ||
      dwarf_cu_info(attribute->cu, &version, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr) != 0) {
    return {};
  }
  const std::string_view lists = info.file().contents(version >= 5 ? ".debug_loclists" : ".debug_loc");
  const uint64_t offset = variable.number(DW_AT_GNU_locviews).value_or(lists.size());
  return lists.substr(std::min<uint64_t>(offset, lists.size()));
}

}  // namespace

std::optional<Expression> expression_at(Dwarf_Attribute attribute, uint64_t pc) {
  Dwarf_Op* ops = nullptr;
  size_t count = 0;
  if (dwarf_getlocation_addr(&attribute, pc, &ops, &count, 1) != 1 || count == 0) return std::nullopt;
  return Expression{attribute, {ops, count}, is_list(attribute)};
}

std::optional<Expression> location_of(const Entry& variable, const Frame& frame) {
  std::optional<Dwarf_Attribute> location = variable.attribute(DW_AT_location);
  if (!location) return std::nullopt;
  if (!is_list(*location) || frame.view == last_view) return expression_at(*location, frame.pc);

  std::string_view views = views_of(variable, frame.info);
  const bool has_views = !views.empty();
  const std::pair<uint64_t, uint64_t> wanted(frame.pc, frame.view);
  std::optional<Expression> first_to_start_here;
  Dwarf_Addr base = 0;
  AddressRange range{};
  Dwarf_Op* ops = nullptr;
  size_t count = 0;
  for (ptrdiff_t at = 0;
       (at = dwarf_getlocations(&*location, at, &base, &range.start, &range.end, &ops, &count)) > 0;) {
    const std::pair start(range.start, take_uleb128(views));
    const std::pair limit(range.end, take_uleb128(views));
    if (count == 0) continue;
    const Expression expression{*location, {ops, count}, true};
    if (has_views && start <= wanted && wanted < limit) return expression;
    if (range.start == frame.pc && !first_to_start_here) first_to_start_here = expression;
  }
  if (first_to_start_here && (has_views || frame.view == 0)) return first_to_start_here;
  return expression_at(*location, frame.pc);
}

}  // namespace spile::debuginfo
