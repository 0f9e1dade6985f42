// A frame's registers and addresses, and what its caller passed to it.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "debuginfo/dwarf_calls.hpp"
#include "debuginfo/dwarf_location.hpp"

namespace spile::debuginfo {
namespace {

/// In a larger file only the function's own unit is searched for its callers.
constexpr size_t max_units_searched = 64;
constexpr size_t max_callers = 32;
/// Pointer authentication leaves at least so many bits of a saved return address as they were.
constexpr int unsigned_address_bits = 36;

using Rules = std::unique_ptr<Dwarf_Frame, void (*)(void*)>;

Rules rules_at(const Frame& frame) {
  for (Dwarf_CFI* table : frame.info.frame_tables()) {
    Dwarf_Frame* rules = nullptr;
    if (dwarf_cfi_addrframe(table, frame.pc, &rules) == 0) return {rules, std::free};
  }
  throw Unavailable{"is on the stack, and there is no call-frame information to find it with"};
}

/// Frame expressions may use registers but not each other, which keeps damaged ones from going round for ever.
ir::Node evaluate_simple(std::span<Dwarf_Op> ops, const Frame& frame, bool may_use_canonical_address) {
  const auto is_simple = [&](const Dwarf_Op& op) {
    return op.atom != DW_OP_fbreg && op.atom <= DW_OP_stack_value &&
           (op.atom != DW_OP_call_frame_cfa || may_use_canonical_address);
  };
  if (ops.empty() || !std::all_of(ops.begin(), ops.end(), is_simple))
    throw Unavailable{"is in a stack frame that cannot be found"};
  return evaluate({{}, ops}, frame);
}

ir::Node load_word(const Frame& frame, ir::Node address) {
  Binary& binary = frame.info.binary();
  return ir::load(binary.space(), std::move(address), static_cast<int>(binary.abi().word_bytes), false);
}

/// By the call-frame information.
ir::Node saved_register(const Frame& callee, uint64_t number) {
  const Rules rules = rules_at(callee);
  std::array<Dwarf_Op, 3> room{};
  Dwarf_Op* ops = nullptr;
  size_t count = 0;
  if (dwarf_frame_register(rules.get(), static_cast<int>(number), room.data(), &ops, &count) != 0)
    throw Unavailable{optimised_out};
  if (count == 0) return callee.read_register(number);
  ir::Node found = evaluate_simple({ops, count}, callee, true);
  const bool is_value = ops[count - 1].atom == DW_OP_stack_value || ops[0].atom == DW_OP_regx;
  return is_value ? found : load_word(callee, std::move(found));
}

/// A register as it was in the caller of `callee`.
ir::Node unwind_register(const Frame& callee, uint64_t number) {
  const target::Abi& abi = callee.info.binary().abi();
  if (number == abi.dwarf.stack_pointer) return callee.canonical_address();
  if (std::ranges::count(abi.dwarf.preserved, number) == 0) throw Unavailable{optimised_out};
  return saved_register(callee, number);
}

/// Whether the frame's function will return to `address`.
ir::Node returns_to(const Frame& frame, uint64_t address) {
  Binary& binary = frame.info.binary();
  const target::Abi& abi = binary.abi();
  if (!abi.dwarf.link_register) {
    ir::Node pushed = load_word(frame, ir::plus(frame.canonical_address(), -static_cast<int64_t>(abi.word_bytes)));
    return ir::binary(BinaryOperator::equal, std::move(pushed), binary.address_of(address));
  }
  const auto lower_bits = [](ir::Node whole) {
    return ir::extract_bits(std::move(whole), 0, unsigned_address_bits, false);
  };
  return ir::binary(BinaryOperator::equal, lower_bits(saved_register(frame, *abi.dwarf.link_register)),
                    lower_bits(binary.address_of(address)));
}

bool calls_function(const Call& call, const Entry& function, const Frame& frame) {
  if (!call.callee || !call.return_address || call.is_tail_call) return false;
  if (const std::optional<uint64_t> address = call.callee->entry_address()) return address == function.entry_address();
  const std::optional<target::Symbol> symbol = frame.info.binary().symbols().find(symbol_name_of(*call.callee));
  const Instance* called = symbol ? frame.info.index().instance_containing(symbol->address) : nullptr;
  return called && called->address == symbol->address &&
         frame.info.entry(called->entry).entry_address() == function.entry_address();
}

std::vector<Call> calls_to(const Entry& function, const Frame& frame) {
  std::vector<Call> calls;
  if (frame.info.index().units.size() > max_units_searched) {
    calls = calls_in(function.unit());
  } else {
    for (uint32_t unit = 0; unit < frame.info.index().units.size(); unit++) {
      if (frame.info.index().units[unit].home == DwarfIndex::Unit::Home::nowhere) continue;
      const std::vector<Call> more = calls_in(frame.info.entry({unit, 0}));
      calls.insert(calls.end(), more.begin(), more.end());
    }
  }
  std::erase_if(calls, [&](const Call& call) { return !calls_function(call, function, frame); });
  return calls;
}

std::optional<ir::Node> argument_of(const Call& call, const Frame& callee,
                                    const std::function<bool(const Entry&)>& is_wanted) {
  const Frame caller{callee.info, call.caller, call.return_address.value_or(0) - 1, &callee};
  for (const Entry& argument : call.site.children()) {
    std::optional<Dwarf_Attribute> value = argument.own_attribute(DW_AT_call_value);
    if (!value) value = argument.own_attribute(DW_AT_GNU_call_site_value);
    const std::optional<Expression> expression =
        value && is_wanted(argument) ? expression_at(*value, caller.pc) : std::nullopt;
    try {
      if (expression) return evaluate(*expression, caller);
    } catch (const Unavailable&) {
      break;
    }
  }
  return std::nullopt;
}

/// Each call records how its arguments can be found again. The return address tells which call this is.
ir::Node argument_from_callers(const Frame& frame, const std::function<bool(const Entry&)>& is_wanted) {
  if (!frame.function || frame.callee) throw Unavailable{optimised_out};
  ir::Node value = failure("the variable is optimised out, and this caller has not kept its value");
  size_t known = 0;
  for (const Call& call : calls_to(*frame.function, frame)) {
    std::optional<ir::Node> argument = known < max_callers ? argument_of(call, frame, is_wanted) : std::nullopt;
    if (!argument) continue;
    value = ir::select(returns_to(frame, call.return_address.value_or(0)), std::move(*argument), std::move(value));
    known++;
  }
  if (known == 0) throw Unavailable{optimised_out};
  return value;
}

}  // namespace

Piece Frame::piece_in_register(uint64_t number) const {
  if (!function) throw Unavailable{optimised_out};
  const target::Abi& abi = info.binary().abi();
  if (number < abi.general_registers.size()) return Piece::in_register(abi.general_registers[number]);
  if (number - abi.dwarf.first_vector >= abi.dwarf.vector_count)
    throw Unavailable{fmt::format("is in a register of {}, which a probe cannot read", abi.other_registers)};
  // Few or none of these outlast a call.
  if (callee) throw Unavailable{optimised_out};
  return Piece::in_vector_register(static_cast<int>(number - abi.dwarf.first_vector));
}

ir::Node Frame::read_register(uint64_t number) const {
  if (number == info.binary().abi().dwarf.program_counter && !callee) return info.binary().address_of(pc);
  const Piece piece = piece_in_register(number);
  if (piece.kind == Piece::Kind::computed) return piece.node;
  return callee ? unwind_register(*callee, number) : ir::read_register(piece.index);
}

ir::Node Frame::canonical_address() const {
  if (!function) throw Unavailable{optimised_out};
  const target::Abi& abi = info.binary().abi();
  if (is_at_entry() && !callee)
    return ir::plus(ir::read_register(abi.stack_pointer()), static_cast<int64_t>(abi.bytes_pushed_by_call()));
  const Rules rules = rules_at(*this);
  Dwarf_Op* ops = nullptr;
  size_t count = 0;
  if (dwarf_frame_cfa(rules.get(), &ops, &count) != 0) count = 0;
  return evaluate_simple({ops, count}, *this, false);
}

ir::Node Frame::base_address() const {
  const std::optional<Dwarf_Attribute> base = function ? function->attribute(DW_AT_frame_base) : std::nullopt;
  const std::optional<Expression> expression = base ? expression_at(*base, pc) : std::nullopt;
  return evaluate_simple(expression ? expression->ops : std::span<Dwarf_Op>(), *this, true);
}

ir::Node Frame::value_at_entry(uint64_t register_number) const {
  if (is_at_entry() && !callee) return read_register(register_number);
  return argument_from_callers(*this, [&](const Entry& argument) {
    const std::optional<Dwarf_Attribute> location = argument.own_attribute(DW_AT_location);
    const std::optional<Expression> expression = location ? expression_at(*location, 0) : std::nullopt;
    return expression && register_named_by(expression->ops[0]) == register_number;
  });
}

ir::Node Frame::removed_argument(const Entry& parameter) const {
  return argument_from_callers(*this, [&](const Entry& argument) {
    const Entry named = argument.own_reference(DW_AT_call_parameter).value_or(argument);
    return named.origin().identity() == parameter.origin().identity();
  });
}

}  // namespace spile::debuginfo
