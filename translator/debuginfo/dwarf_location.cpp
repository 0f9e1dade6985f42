#include "debuginfo/dwarf_location.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <map>

#include "debuginfo/dwarf_thread_locals.hpp"
#include "debuginfo/dwarf_types.hpp"

namespace spile::debuginfo {
namespace {

using Ops = std::span<Dwarf_Op>;
using Operator = BinaryOperator;

/// `dup` and branches can double an expression at each step.
constexpr int max_work = 5000;
constexpr size_t max_constant_bytes = 4096;

Unavailable malformed() {
  return {"has a location that makes no sense; its debug information may be damaged"};
}

ir::Node number(uint64_t value) {
  return ir::number(static_cast<int64_t>(value));
}

std::optional<Operator> operator_of(uint8_t atom) {
  static const std::map<uint8_t, Operator> operators = {
      {DW_OP_and, Operator::bit_and},
      {DW_OP_or, Operator::bit_or},
      {DW_OP_xor, Operator::bit_xor},
      {DW_OP_plus, Operator::add},
      {DW_OP_minus, Operator::subtract},
      {DW_OP_mul, Operator::multiply},
      {DW_OP_div, Operator::divide},
      {DW_OP_shl, Operator::shift_left},
      {DW_OP_shr, Operator::shift_right_unsigned},
      {DW_OP_shra, Operator::shift_right},
      {DW_OP_eq, Operator::equal},
      {DW_OP_ne, Operator::not_equal},
      {DW_OP_lt, Operator::less},
      {DW_OP_le, Operator::less_equal},
      {DW_OP_gt, Operator::greater},
      {DW_OP_ge, Operator::greater_equal},
      {DW_OP_mod, Operator::remainder},
  };
  const auto found = operators.find(atom);
  if (found == operators.end()) return std::nullopt;
  return found->second;
}

bool is_plain_constant(uint8_t atom) {
  return atom >= DW_OP_const1u && atom <= DW_OP_consts;
}

/// Scripts have only signed division and comparison.
ir::Node less_unsigned(Operator op, ir::Node left, ir::Node right) {
  const ir::Node sign = ir::number(std::numeric_limits<int64_t>::min());
  return ir::binary(op, ir::binary(Operator::bit_xor, std::move(left), sign),
                    ir::binary(Operator::bit_xor, std::move(right), sign));
}

/// Halves the dividend to make it positive, which leaves the quotient at most one short.
ir::Node divide_unsigned(const ir::Node& left, const ir::Node& right) {
  const ir::Node half =
      ir::binary(Operator::divide, ir::binary(Operator::shift_right_unsigned, left, ir::number(1)), right);
  const ir::Node estimate = ir::select(ir::binary(Operator::less, right, ir::number(0)), ir::number(0),
                                       ir::binary(Operator::shift_left, half, ir::number(1)));
  ir::Node rest = ir::binary(Operator::subtract, left, ir::binary(Operator::multiply, estimate, right));
  return ir::binary(Operator::add, estimate, less_unsigned(Operator::greater_equal, std::move(rest), right));
}

std::vector<Piece> pieces_of_bytes(const unsigned char* bytes, size_t length) {
  std::vector<Piece> pieces;
  for (size_t at = 0; at < std::min(length, max_constant_bytes); at += word_bytes) {
    uint64_t word = 0;
    std::memcpy(&word, bytes + at, std::min<size_t>(word_bytes, length - at));
    pieces.push_back(Piece::computed(number(word)));
    pieces.back().bits = word_bits;
  }
  return pieces;
}

/// Runs an expression on a stack of IR in place of numbers.
class Machine {
 public:
  Machine(const Expression& expression, const Frame& frame, Ops ops)
      : attribute_(expression.attribute),
        frame_(frame),
        ops_(ops),
        address_bytes_(frame.info.binary().abi().word_bytes) {}

  ir::Node run() { return run_from(0, {}); }

 private:
  struct Item {
    ir::Node node;
    /// Of a typed value, whose node is kept extended to 64 bits. 0 for an untyped one, which is as wide as an
    /// address and may have anything in the bits above that.
    int bits = 0;
    bool is_signed = true;
  };
  using Stack = std::vector<Item>;

  void spend(const ir::Node& copied) {
    ir::walk(copied, [&](const ir::Node& /*part*/) { work_++; });
    if (work_ > max_work) throw Unavailable{"has a location that is too complex to compute"};
  }

  static Item pop(Stack& stack) {
    if (stack.empty()) throw malformed();
    Item top = std::move(stack.back());
    stack.pop_back();
    return top;
  }

  /// For an operation whose result depends on the upper bits.
  ir::Node extended(Item item, bool is_signed) const {
    if (item.bits != 0) return std::move(item.node);
    return ir::extract_bits(std::move(item.node), 0, static_cast<int>(address_bytes_ * byte_bits), is_signed);
  }

  size_t destination(size_t at) const {
    constexpr uint64_t branch_length = 3;
    const uint64_t offset = ops_[at].offset + branch_length + static_cast<int16_t>(ops_[at].number);
    if (offset <= ops_[at].offset) throw Unavailable{"has a location with a loop, which a probe cannot run"};
    return std::find_if(ops_.begin(), ops_.end(), [&](const Dwarf_Op& op) { return op.offset >= offset; }) -
           ops_.begin();
  }

  ir::Node run_from(size_t at, Stack stack) {
    while (at < ops_.size()) {
      spend(ir::number(0));
      if (ops_[at].atom == DW_OP_bra) {
        ir::Node condition = extended(pop(stack), false);
        for (const Item& item : stack) spend(item.node);
        ir::Node if_taken = run_from(destination(at), stack);
        return ir::select(std::move(condition), std::move(if_taken), run_from(at + 1, std::move(stack)));
      }
      if (ops_[at].atom == DW_OP_skip) {
        at = destination(at);
      } else {
        step(ops_[at++], stack);
      }
    }
    return extended(pop(stack), false);
  }

  void step(Dwarf_Op& op, Stack& stack) {
    if (const std::optional<Operator> arithmetic = operator_of(op.atom)) {
      Item right = pop(stack);
      stack.push_back(combine(*arithmetic, pop(stack), std::move(right)));
    } else if (std::optional<Item> pushed = operand(op)) {
      stack.push_back(std::move(*pushed));
    } else if (!rearrange(op, stack)) {
      stack.push_back(transform(op, pop(stack)));
    }
  }

  static Item with_type_of(const Item& model, ir::Node node) {
    if (model.bits == 0) return {std::move(node)};
    return {ir::extract_bits(std::move(node), 0, model.bits, model.is_signed), model.bits, model.is_signed};
  }

  Item combine(Operator op, Item left, Item right) {
    const bool is_unsigned = !left.is_signed || (left.bits == 0 && op == Operator::remainder);
    if (is_comparison(op) || is_division(op) || op == Operator::shift_right || op == Operator::shift_right_unsigned) {
      const bool is_signed = !is_unsigned && op != Operator::shift_right_unsigned;
      left.node = extended(left, is_signed);
      right.node = extended(right, is_signed);
    }
    if (is_comparison(op))
      return {(is_unsigned ? less_unsigned : ir::binary)(op, std::move(left.node), std::move(right.node))};
    if (is_division(op) && is_unsigned && left.bits % word_bits == 0) {
      ir::Node result = divide_unsigned(left.node, right.node);
      if (op == Operator::remainder)
        result = ir::binary(Operator::subtract, left.node, ir::binary(Operator::multiply, result, right.node));
      spend(result);
      return with_type_of(left, std::move(result));
    }
    ir::Node value = std::move(left.node);
    const bool is_right_shift = op == Operator::shift_right || op == Operator::shift_right_unsigned;
    if (is_right_shift && left.bits != 0)
      value = ir::extract_bits(std::move(value), 0, left.bits, op == Operator::shift_right);
    return with_type_of(left, ir::binary(op, std::move(value), std::move(right.node)));
  }

  Item typed(const Dwarf_Op& op, ir::Node node) {
    Dwarf_Die die;
    if (dwarf_getlocation_die(&attribute_, &op, &die) != 0) throw malformed();
    const TypePtr type = type_from(Entry(die), frame_.info.binary());
    if (type->kind == Type::Kind::floating)
      throw Unavailable{"is computed in floating point here, which a probe cannot do"};
    if (type->size == 0 || type->size > word_bytes) throw Unavailable{"is computed in more than 64 bits here"};
    // clang converts from a type of one bit to extend a truth value.
    const int bits =
        type->name.starts_with("DW_ATE_") && type->name.ends_with("_1") ? 1 : static_cast<int>(type->size * byte_bits);
    return with_type_of({{}, bits, type->is_signed}, std::move(node));
  }

  Dwarf_Attribute nested_attribute(const Dwarf_Op& op) {
    Dwarf_Attribute nested;
    if (dwarf_getlocation_attr(&attribute_, &op, &nested) != 0) throw malformed();
    return nested;
  }

  uint64_t indexed_value(const Dwarf_Op& op) {
    Dwarf_Attribute nested = nested_attribute(op);
    Dwarf_Word value = 0;
    if (dwarf_formaddr(&nested, &value) != 0 && dwarf_formudata(&nested, &value) != 0) throw malformed();
    return value;
  }

  Item address(uint64_t link_address) {
    Binary& binary = frame_.info.binary();
    return {ops_.size() == 1 ? binary.address_of_variable(link_address) : binary.address_of(link_address)};
  }

  Item entry_value(const Dwarf_Op& op) {
    const std::optional<Expression> inner = expression_at(nested_attribute(op), frame_.pc);
    if (!inner) throw malformed();
    if (const std::optional<uint64_t> named = register_named_by(inner->ops[0])) return {frame_.value_at_entry(*named)};
    if (!frame_.is_at_entry()) throw Unavailable{optimised_out};
    return {evaluate(*inner, frame_)};
  }

  Item typed_constant(const Dwarf_Op& op) {
    Dwarf_Attribute nested = nested_attribute(op);
    Dwarf_Block block;
    if (dwarf_formblock(&nested, &block) != 0 || block.length == 0) throw malformed();
    return typed(op, pieces_of_bytes(block.data, block.length).front().node);
  }

  /// The operations that only push.
  std::optional<Item> operand(const Dwarf_Op& op) {
    if (op.atom >= DW_OP_lit0 && op.atom <= DW_OP_lit31) return Item{number(op.atom - DW_OP_lit0)};
    if (is_plain_constant(op.atom)) return Item{number(op.number)};
    if (op.atom >= DW_OP_breg0 && op.atom <= DW_OP_breg31) {
      return Item{ir::plus(frame_.read_register(op.atom - DW_OP_breg0), static_cast<int64_t>(op.number))};
    }
    Dwarf_Die die;
    switch (op.atom) {
      case DW_OP_addr: return address(op.number);
      case DW_OP_addrx:
      case DW_OP_GNU_addr_index: return address(indexed_value(op));
      case DW_OP_constx:
      case DW_OP_GNU_const_index: return Item{number(indexed_value(op))};
      case DW_OP_bregx: return Item{ir::plus(frame_.read_register(op.number), static_cast<int64_t>(op.number2))};
      case DW_OP_fbreg: return Item{ir::plus(frame_.base_address(), static_cast<int64_t>(op.number))};
      case DW_OP_call_frame_cfa: return Item{frame_.canonical_address()};
      case DW_OP_entry_value:
      case DW_OP_GNU_entry_value: return entry_value(op);
      case DW_OP_GNU_parameter_ref:
        if (dwarf_getlocation_die(&attribute_, &op, &die) != 0) throw malformed();
        return Item{frame_.removed_argument(Entry(die))};
      case DW_OP_const_type:
      case DW_OP_GNU_const_type: return typed_constant(op);
      case DW_OP_regval_type:
      case DW_OP_GNU_regval_type: return typed(op, frame_.read_register(op.number));
      case DW_OP_GNU_variable_value:
      case DW_OP_push_object_address: throw Unavailable{optimised_out};
      default: return std::nullopt;
    }
  }

  bool rearrange(const Dwarf_Op& op, Stack& stack) {
    const auto from_top = [&](uint64_t depth) {
      if (depth >= stack.size()) throw malformed();
      return stack.end() - 1 - static_cast<ptrdiff_t>(depth);
    };
    const auto copy = [&](uint64_t depth) {
      Item copied = *from_top(depth);
      spend(copied.node);
      stack.push_back(std::move(copied));
    };
    switch (op.atom) {
      case DW_OP_dup: copy(0); return true;
      case DW_OP_over: copy(1); return true;
      case DW_OP_pick: copy(op.number); return true;
      case DW_OP_drop: pop(stack); return true;
      case DW_OP_swap: std::iter_swap(from_top(0), from_top(1)); return true;
      case DW_OP_rot: std::rotate(from_top(2), from_top(0), stack.end()); return true;
      case DW_OP_nop: return true;
      default: return false;
    }
  }

  ir::Node load(ir::Node address, uint64_t size) const {
    if (size > word_bytes) throw malformed();
    return Place(frame_.info.binary().space(), Piece::in_memory(std::move(address))).read(size * byte_bits, false);
  }

  /// The operations that replace the top of the stack.
  Item transform(const Dwarf_Op& op, Item top) {
    ir::Node value = extended(top, op.atom == DW_OP_abs);
    switch (op.atom) {
      case DW_OP_deref: return {load(std::move(value), address_bytes_)};
      case DW_OP_deref_size: return {load(std::move(value), op.number)};
      case DW_OP_deref_type:
      case DW_OP_GNU_deref_type: return typed(op, load(std::move(value), op.number));
      case DW_OP_plus_uconst: return with_type_of(top, ir::plus(std::move(value), static_cast<int64_t>(op.number)));
      case DW_OP_neg: return with_type_of(top, ir::unary(UnaryOperator::negate, std::move(value)));
      case DW_OP_not: return with_type_of(top, ir::unary(UnaryOperator::complement, std::move(value)));
      case DW_OP_abs:
        spend(value);
        return with_type_of(top, ir::select(ir::binary(Operator::less, value, ir::number(0)),
                                            ir::unary(UnaryOperator::negate, value), value));
      case DW_OP_convert:
      case DW_OP_GNU_convert:
      case DW_OP_reinterpret:
      case DW_OP_GNU_reinterpret: return op.number == 0 ? Item{std::move(value)} : typed(op, std::move(value));
      case DW_OP_form_tls_address:
      case DW_OP_GNU_push_tls_address: return {frame_.info.binary().address_of_thread_local(std::move(value))};
      default:
        throw Unavailable{
            fmt::format("has a location with the DWARF operation {:#x}, which is not supported", op.atom)};
    }
  }

  Dwarf_Attribute attribute_;
  const Frame& frame_;
  Ops ops_;
  uint64_t address_bytes_;
  int work_ = 0;
};

Piece vanished_pointer(Dwarf_Attribute attribute, const Dwarf_Op& op, const Frame& frame) {
  Dwarf_Die die;
  if (dwarf_getlocation_die(&attribute, &op, &die) != 0) throw malformed();
  const auto pointee = [target = Entry(die), frame, offset = op.number2] {
    return locate(target, frame).part_at(offset * byte_bits);
  };
  return {.kind = Piece::Kind::vanished_pointer, .pointee = pointee};
}

/// gcc may describe a floating-point value as a typed copy of a register, or of what that held at the entry.
std::optional<uint64_t> register_taken_whole(const Expression& expression, Ops ops, const Frame& frame) {
  if (ops.size() != 2 || ops[1].atom != DW_OP_stack_value) return std::nullopt;
  const Dwarf_Op* op = ops.data();
  if ((op->atom == DW_OP_entry_value || op->atom == DW_OP_GNU_entry_value) && frame.is_at_entry()) {
    Dwarf_Attribute attribute = expression.attribute;
    Dwarf_Attribute nested;
    const std::optional<Expression> inner =
        dwarf_getlocation_attr(&attribute, op, &nested) == 0 ? expression_at(nested, frame.pc) : std::nullopt;
    if (inner && inner->ops.size() == 1) op = inner->ops.data();
  }
  if (op->atom != DW_OP_regval_type && op->atom != DW_OP_GNU_regval_type) return std::nullopt;
  return op->number;
}

/// Those of one part of an expression. Only a constant makes more than one.
std::vector<Piece> pieces_of(const Expression& expression, Ops ops, const Frame& frame) {
  Dwarf_Attribute attribute = expression.attribute;
  if (ops.empty()) throw Unavailable{optimised_out};
  if (const std::optional<uint64_t> named = register_named_by(ops[0])) return {frame.piece_in_register(*named)};
  if (ops[0].atom == DW_OP_implicit_pointer || ops[0].atom == DW_OP_GNU_implicit_pointer)
    return {vanished_pointer(attribute, ops[0], frame)};
  if (ops[0].atom == DW_OP_implicit_value) {
    Dwarf_Block block;
    if (dwarf_getlocation_implicit_value(&attribute, ops.data(), &block) != 0) throw malformed();
    return pieces_of_bytes(block.data, block.length);
  }
  if (const std::optional<uint64_t> named = register_taken_whole(expression, ops, frame))
    return {frame.piece_in_register(*named)};
  if (ops.back().atom != DW_OP_stack_value) return {Piece::in_memory(Machine(expression, frame, ops).run())};
  // The address of a per-CPU variable, as a value, is not that of any CPU's copy.
  if (ops.size() == 2 && ops[0].atom == DW_OP_addr)
    return {Piece::computed(frame.info.binary().address_of(ops[0].number))};
  return {Piece::computed(Machine(expression, frame, ops.first(ops.size() - 1)).run())};
}

void add_part(std::vector<Piece>& whole, const Expression& expression, Ops ops, const Frame& frame, uint64_t bits,
              uint64_t skipped) {
  std::vector<Piece> pieces;
  try {
    pieces = pieces_of(expression, ops, frame);
  } catch (const Unavailable& unavailable) {
    pieces = {Piece::missing(unavailable.why)};
  }
  for (Piece& piece : pieces) {
    piece.bits = std::min(piece.bits, bits);
    piece.skipped_bits = skipped;
    bits -= piece.bits;
    whole.push_back(std::move(piece));
  }
  if (bits > 0) {
    whole.push_back(Piece::missing(optimised_out));
    whole.back().bits = bits;
  }
}

std::vector<Piece> pieces_of_constant(Dwarf_Attribute constant) {
  Dwarf_Block block;
  Dwarf_Word value = 0;
  if (dwarf_formblock(&constant, &block) == 0) return pieces_of_bytes(block.data, block.length);
  if (const char* text = dwarf_formstring(&constant))
    return pieces_of_bytes(reinterpret_cast<const unsigned char*>(text), std::strlen(text) + 1);
  if (dwarf_formudata(&constant, &value) == 0) return {Piece::computed(number(value))};
  return {Piece::missing(malformed().why)};
}

}  // namespace

std::optional<uint64_t> register_named_by(const Dwarf_Op& op) {
  if (op.atom >= DW_OP_reg0 && op.atom <= DW_OP_reg31) return op.atom - DW_OP_reg0;
  if (op.atom == DW_OP_regx) return op.number;
  return std::nullopt;
}

bool is_in_frame(const Dwarf_Op& op, const target::Abi& abi) {
  return op.atom == DW_OP_fbreg || op.atom == DW_OP_breg0 + abi.dwarf.frame_pointer ||
         op.atom == DW_OP_breg0 + abi.dwarf.stack_pointer;
}

ir::Node evaluate(const Expression& expression, const Frame& frame) {
  Ops ops = expression.ops;
  if (const std::optional<uint64_t> named = register_named_by(ops[0])) return frame.read_register(*named);
  if (ops.back().atom == DW_OP_stack_value) ops = ops.first(ops.size() - 1);
  return Machine(expression, frame, ops).run();
}

Place place_from(const Expression& expression, const Frame& frame) {
  const Ops ops = expression.ops;
  std::vector<Piece> pieces;
  size_t start = 0;
  for (size_t at = 0; at < ops.size(); at++) {
    if (ops[at].atom != DW_OP_piece && ops[at].atom != DW_OP_bit_piece) continue;
    const bool is_in_bits = ops[at].atom == DW_OP_bit_piece;
    add_part(pieces, expression, ops.subspan(start, at - start), frame, ops[at].number * (is_in_bits ? 1 : byte_bits),
             is_in_bits ? ops[at].number2 : 0);
    start = at + 1;
  }
  if (start == 0) add_part(pieces, expression, ops, frame, Piece::all, 0);
  return {frame.info.binary().space(), std::move(pieces)};
}

Place locate(const Entry& variable, const Frame& frame) {
  const ir::Space space = frame.info.binary().space();
  if (variable.attribute(DW_AT_location)) {
    if (const std::optional<Expression> expression = location_of(variable, frame))
      return place_from(*expression, frame);
  } else if (const std::optional<Dwarf_Attribute> constant = variable.attribute(DW_AT_const_value)) {
    return {space, pieces_of_constant(*constant)};
  } else if (const std::optional<uint64_t> offset = undescribed_thread_offset(variable, frame.info)) {
    try {
      return {space, Piece::in_memory(frame.info.binary().address_of_thread_local(number(*offset)))};
    } catch (const Unavailable& unavailable) {
      return {space, Piece::missing(unavailable.why)};
    }
  }
  return {space, Piece::missing(optimised_out)};
}

}  // namespace spile::debuginfo
