#include "debuginfo/arch/i386_regparm.hpp"

#include <algorithm>

#include "debuginfo/calling_convention.hpp"
#include "debuginfo/dwarf_code.hpp"
#include "debuginfo/dwarf_scope.hpp"
#include "elf/flat_table.hpp"

namespace spile::debuginfo {
namespace {

/// The return address and the caller's %ebp lie between %ebp and the arguments.
constexpr int64_t arguments_above_frame_pointer = 8;

/// Whether the code may have the operand offset(%ebp).
bool uses_frame_at(std::string_view code, int64_t offset) {
  constexpr uint8_t operand_mask = 0xc7;
  constexpr uint8_t with_byte = 0x45;
  constexpr uint8_t with_word = 0x85;
  for (size_t at = 0; at < code.size(); at++) {
    const uint8_t operand = static_cast<uint8_t>(code[at]) & operand_mask;
    if (operand == with_byte && target::record_at<int8_t>(code, at + 1) == offset) return true;
    if (operand == with_word && target::record_at<int32_t>(code, at + 1) == offset) return true;
  }
  return false;
}

/// gcc counts from the arguments, and clang from %ebp.
bool is_described_at(const Entry& parameter, const Frame& entry, bool is_from_clang, int64_t offset) {
  const std::optional<Expression> place = location_of(parameter, entry);
  return place && place->ops[0].atom == DW_OP_fbreg &&
         static_cast<int64_t>(place->ops[0].number) == offset + (is_from_clang ? arguments_above_frame_pointer : 0);
}

}  // namespace

bool takes_arguments_on_stack(const Frame& entry, const Instance& instance, const std::vector<Entry>& parameters) {
  const DwarfInfo& info = entry.info;
  const DwarfIndex::Unit& unit = info.index().unit_of(instance);
  if (std::ranges::any_of(parameters,
                          [&](const Entry& one) { return locate(one, entry).first_register().has_value(); }))
    return false;
  if (unit.is_optimised) return info.entry(instance.entry).flag(DW_AT_external);
  // Any argument in a register would bring the last one nearer. Unoptimised code leaves that there, or copies it first.
  const auto last = stack_offset_of_last(info.binary().architecture(), signature_of(info, instance));
  if (!last || parameters.empty()) return true;
  const auto offset = static_cast<int64_t>(*last);
  const std::string_view prologue =
      info.code().bytes_at(instance.address).substr(0, address_after_prologue(info, instance) - instance.address);
  return is_described_at(parameters.back(), entry, unit.is_from_clang, offset) ||
         uses_frame_at(prologue, offset + arguments_above_frame_pointer);
}

}  // namespace spile::debuginfo
