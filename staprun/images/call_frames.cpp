#include "staprun/images/call_frames.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "abi/processor.h"
#include STP_ARCH_FILE(unwind_rows.h)

namespace spile::staprun::call_frames {
namespace {

/// Both say whether the return address is signed. Unwinding strips it either way.
constexpr uint8_t negate_return_address_state = 0x2d;
constexpr uint8_t negate_return_address_state_with_pc = 0x2c;

short slot_of(const Saved& saved, const State& state, const stp_frame_dialect& dialect) {
  if (saved.kind == Saved::unchanged) return STP_SLOT_UNCHANGED;
  if (saved.kind == Saved::at_frame_pointer) return STP_SLOT_AT_FP;
  if (saved.kind != Saved::in_frame || saved.value >= 0) return STP_SLOT_LOST;
  if (saved.value >= INT16_MIN) return static_cast<short>(saved.value);
  const uint64_t above_base = static_cast<uint64_t>(state.offset) + saved.value;
  const bool fits = dialect.has_link_register && above_base <= INT16_MAX - STP_SLOT_AT_BASE;
  return static_cast<short>(fits ? STP_SLOT_AT_BASE + above_base : STP_SLOT_LOST);
}

stp_unwind_row row_of(const State& state, const Common& common) {
  const stp_frame_dialect& dialect = *common.dialect;
  const Saved& returns_to = state.return_address;
  if (common.is_signal_frame) return {.rule = STP_UNWIND_SIGNAL};
  if (returns_to.kind == Saved::undefined) return {.rule = STP_UNWIND_OUTERMOST};
  stp_unwind_row row{.offset = static_cast<stp_s32>(state.offset),
                     .fp_slot = slot_of(state.frame_pointer, state, dialect),
                     .second_slot = slot_of(dialect.has_link_register ? returns_to : state.second, state, dialect),
                     .extra = static_cast<short>(state.extra),
                     .rule = static_cast<stp_u8>(state.rule)};
  if (state.base >= dialect.register_count || row.offset != state.offset || row.extra != state.extra) return {};
  row.base = dialect.registers[state.base];
  if (returns_to.kind == Saved::in_frame && (dialect.has_link_register || returns_to.value == -dialect.word_bytes))
    return row;
  const bool is_in_own_column = dialect.has_link_register && returns_to.kind == Saved::unchanged;
  if (!is_in_own_column && returns_to.kind != Saved::in_register) return {};
  const uint64_t holder = is_in_own_column ? common.return_column : returns_to.value;
  if (holder >= dialect.register_count || row.rule != STP_UNWIND_DIRECT) return {};
  if (dialect.has_link_register) row.second_slot = STP_SLOT_UNCHANGED;
  row.rule = STP_UNWIND_REGISTER;
  row.extra = dialect.registers[holder];
  return row;
}

/// The size of an absolute pointer is the program's.
uint8_t with_size(uint8_t encoding, const stp_frame_dialect& dialect) {
  const bool is_short = (encoding & 0x0f) == DW_EH_PE_absptr && dialect.word_bytes == sizeof(uint32_t);
  return is_short ? encoding | DW_EH_PE_udata4 : encoding;
}

/// Knows the expressions that linkers write for the PLT, and compilers and assembly code for a realigned stack.
void define_frame_by_expression(State& state, Reader code, const Common& common) {
  state.rule = STP_UNWIND_UNKNOWN;
  state.extra = 0;
  state.base = code.byte() - uint64_t{DW_OP_breg0};
  if (state.base >= common.dialect->register_count) return;
  state.offset = code.signed_number();
  if (code.skip(DW_OP_deref)) {
    if (code.skip(DW_OP_plus_uconst)) state.extra = static_cast<int64_t>(code.unsigned_number());
    if (code.at_end()) state.rule = STP_UNWIND_INDIRECT;
    return;
  }
  const auto load_pc = static_cast<uint8_t>(DW_OP_breg0 + common.return_column);
  const auto word_shift = static_cast<uint8_t>(DW_OP_lit0 + std::countr_zero(common.dialect->word_bytes));
  if (!code.skip(load_pc) || !code.skip(0) || !code.skip(DW_OP_lit15) || !code.skip(DW_OP_and)) return;
  state.extra = code.byte() - DW_OP_lit0;
  if (code.skip(DW_OP_ge) && code.skip(word_shift) && code.skip(DW_OP_shl) && code.skip(DW_OP_plus) && code.at_end()) {
    state.rule = STP_UNWIND_LINKAGE;
  }
}

/// glibc's lazy binder for arm64 leaves out the words that the linker's stub pushed. Its first rule shows that, by
/// putting the return address above the frame.
int64_t bytes_left_out(Reader code, const Common& common) {
  if (!common.dialect->has_link_register) return 0;
  code.skip(DW_CFA_advance_loc | 1);
  if (!code.skip(DW_CFA_offset_extended_sf) || !code.skip(common.dialect->second)) return 0;
  const uint64_t above = static_cast<uint64_t>(code.signed_number()) * common.data_unit;
  return above == common.dialect->word_bytes ? int64_t{2} * common.dialect->word_bytes : 0;
}

State with_larger_frame(State state, int64_t bytes) {
  state.offset = static_cast<int64_t>(static_cast<uint64_t>(state.offset) + bytes);
  for (Saved* saved : {&state.frame_pointer, &state.return_address}) {
    if (saved->kind != Saved::in_frame) continue;
    saved->value = static_cast<int64_t>(static_cast<uint64_t>(saved->value) - bytes);
    if (state.offset == 0) *saved = {};
  }
  return state;
}

struct Listener {
  uint64_t from = 0;
  RangeVisitor visit = nullptr;
  void* argument = nullptr;
};

class Interpreter {
 public:
  /// For a function from `start` to `end`.
  Interpreter(const Common& common, uint64_t start, uint64_t end, const Listener& listener)
      : common_(common), state_(common.initial), at_(start), end_(end), listener_(listener) {}

  State run(Reader code) {
    left_out_ = bytes_left_out(code, common_);
    while (wants_more_ && !code.at_end()) step(code);
    advance_to(end_);
    return state_;
  }

 private:
  void advance_to(uint64_t address) {
    address = std::min(address, end_);
    if (address <= at_ || !wants_more_) return;
    if (address > listener_.from) {
      const stp_unwind_row row = row_of(left_out_ == 0 ? state_ : with_larger_frame(state_, left_out_), common_);
      wants_more_ = listener_.visit({at_, address, row}, listener_.argument);
    }
    at_ = address;
  }

  void advance(uint64_t units) { advance_to(at_ + units * common_.code_unit); }
  int64_t scaled(uint64_t units) const { return static_cast<int64_t>(units * common_.data_unit); }

  void save(uint64_t number, Saved where) {
    if (number == common_.dialect->second) state_.second = where;
    if (number == common_.dialect->frame_pointer) state_.frame_pointer = where;
    if (number == common_.return_column) state_.return_address = where;
  }

  void restore(uint64_t number) {
    if (number == common_.dialect->second) state_.second = common_.initial.second;
    if (number == common_.dialect->frame_pointer) state_.frame_pointer = common_.initial.frame_pointer;
    if (number == common_.return_column) state_.return_address = common_.initial.return_address;
  }

  void set_base(uint64_t number) {
    state_.rule = STP_UNWIND_DIRECT;
    state_.base = number;
    state_.extra = 0;
  }

  void step(Reader& code) {
    const uint8_t operation = code.byte();
    const uint8_t operand = operation & 0x3f;
    switch (operation & 0xc0) {
      case DW_CFA_advance_loc: return advance(operand);
      case DW_CFA_offset: return save(operand, {Saved::in_frame, scaled(code.unsigned_number())});
      case DW_CFA_restore: return restore(operand);
      default: break;
    }
    switch (operation) {
      case negate_return_address_state:
      case negate_return_address_state_with_pc:
      case DW_CFA_nop: return;
      case DW_CFA_GNU_args_size: code.unsigned_number(); return;
      case DW_CFA_set_loc: return advance_to(code.pointer(common_.pointer_encoding));
      case DW_CFA_advance_loc1: return advance(code.byte());
      case DW_CFA_advance_loc2: return advance(code.fixed<uint16_t>());
      case DW_CFA_advance_loc4: return advance(code.fixed<uint32_t>());
      case DW_CFA_remember_state:
        if (remembered_count_ == remembered_.size()) return code.mark_damaged();
        remembered_[remembered_count_++] = state_;
        return;
      case DW_CFA_restore_state:
        if (remembered_count_ == 0) return code.mark_damaged();
        state_ = remembered_[--remembered_count_];
        return;
      case DW_CFA_def_cfa_register: return set_base(code.unsigned_number());
      case DW_CFA_def_cfa: set_base(code.unsigned_number()); [[fallthrough]];
      case DW_CFA_def_cfa_offset: state_.offset = static_cast<int64_t>(code.unsigned_number()); return;
      case DW_CFA_def_cfa_sf: set_base(code.unsigned_number()); [[fallthrough]];
      case DW_CFA_def_cfa_offset_sf: state_.offset = scaled(code.signed_number()); return;
      case DW_CFA_def_cfa_expression: return define_frame_by_expression(state_, code.block(), common_);
      default: return step_for_register(operation, code);
    }
  }

  void step_for_register(uint8_t operation, Reader& code) {
    const uint64_t number = code.unsigned_number();
    switch (operation) {
      case DW_CFA_restore_extended: return restore(number);
      case DW_CFA_undefined: return save(number, {Saved::undefined});
      case DW_CFA_same_value: return save(number, {Saved::unchanged});
      case DW_CFA_offset_extended: return save(number, {Saved::in_frame, scaled(code.unsigned_number())});
      case DW_CFA_offset_extended_sf: return save(number, {Saved::in_frame, scaled(code.signed_number())});
      case DW_CFA_register: return save(number, {Saved::in_register, static_cast<int64_t>(code.unsigned_number())});
      case DW_CFA_val_offset:
      case DW_CFA_val_offset_sf: code.signed_number(); return save(number, {Saved::elsewhere});
      case DW_CFA_val_expression: code.block(); return save(number, {Saved::elsewhere});
      case DW_CFA_expression: {
        Reader expression = code.block();
        const bool is_at_frame_pointer =
            expression.skip(DW_OP_breg0 + common_.dialect->frame_pointer) && expression.skip(0) && expression.at_end();
        return save(number, {is_at_frame_pointer ? Saved::at_frame_pointer : Saved::elsewhere});
      }
      default: return code.mark_damaged();
    }
  }

  const Common& common_;
  State state_;
  std::array<State, 4> remembered_;  ///< Compilers nest one deep.
  size_t remembered_count_ = 0;
  int64_t left_out_ = 0;
  uint64_t at_;
  uint64_t end_;
  Listener listener_;
  bool wants_more_ = true;
};

}  // namespace

const stp_frame_dialect& own_dialect() {
  return stp_frame_dialects[0];
}

const stp_frame_dialect* dialect_of(uint16_t elf_machine) {
  const auto* found = std::ranges::find(stp_frame_dialects, elf_machine, &stp_frame_dialect::elf_machine);
  return found == std::end(stp_frame_dialects) ? nullptr : found;
}

Common read_common(Reader entry, const stp_frame_dialect& dialect) {
  Common common{.dialect = &dialect};
  const uint8_t version = entry.byte();
  const std::string_view augmentation = entry.text();
  constexpr uint8_t version_with_sizes = 4;
  if (version >= version_with_sizes) entry.take(2);
  common.code_unit = entry.unsigned_number();
  common.data_unit = entry.signed_number();
  common.return_column = version == 1 ? entry.byte() : entry.unsigned_number();
  common.has_augmentation_data = augmentation.starts_with('z');
  if (!common.has_augmentation_data && !augmentation.empty()) entry.mark_damaged();
  Reader data = common.has_augmentation_data ? entry.block() : entry.take(0);
  for (const char letter : augmentation) {
    if (letter == 'R') common.pointer_encoding = data.byte();
    if (letter == 'P') data.pointer(with_size(data.byte(), dialect));
    if (letter == 'L') data.byte();
    if (letter == 'S') common.is_signal_frame = true;
  }
  common.pointer_encoding = with_size(common.pointer_encoding, dialect);
  common.initial = Interpreter(common, 0, 0, {}).run(entry);
  return common;
}

void read_function(Reader entry, const Common& common, uint64_t from, RangeVisitor visit, void* argument) {
  const uint64_t start = entry.pointer(common.pointer_encoding);
  const uint64_t length = entry.pointer(common.pointer_encoding & 0x0f);
  if (common.has_augmentation_data) entry.block();
  Interpreter(common, start, start + length, {from, visit, argument}).run(entry);
}

}  // namespace spile::staprun::call_frames
