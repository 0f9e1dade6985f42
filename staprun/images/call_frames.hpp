// Interprets the entries of .eh_frame. Nothing here allocates or throws, so a signal handler may use it.
#pragma once

#include <dwarf.h>

#include <cstdint>
#include <cstring>
#include <string_view>

#include "abi/image_tables.h"
#include "stacks/frame_dialect.h"

namespace spile::staprun {

/// A row for the addresses from `start` up to `end`. Its place is not filled in.
struct UnwindRange {
  uint64_t start;
  uint64_t end;
  stp_unwind_row row;
};

namespace call_frames {

/// Damage sets a flag, which the readers taken from this one share. What is read after that means nothing.
class Reader {
 public:
  Reader(std::string_view bytes, uint64_t address, bool& is_damaged)
      : bytes_(bytes), address_(address), is_damaged_(&is_damaged) {}

  bool at_end() const { return bytes_.empty() || *is_damaged_; }
  void mark_damaged() { *is_damaged_ = true; }
  uint64_t address() const { return address_; }

  Reader take(uint64_t length) {
    if (length > bytes_.size()) {
      mark_damaged();
      length = 0;
    }
    const Reader part({bytes_.data(), length}, address_, *is_damaged_);
    bytes_.remove_prefix(length);
    address_ += length;
    return part;
  }

  template <typename Number>
  Number fixed() {
    Number number = 0;
    const std::string_view found = take(sizeof number).bytes_;
    if (!found.empty()) std::memcpy(&number, found.data(), sizeof number);
    return number;
  }

  uint8_t byte() { return fixed<uint8_t>(); }
  uint64_t unsigned_number() { return variable(false); }
  int64_t signed_number() { return static_cast<int64_t>(variable(true)); }
  Reader block() { return take(unsigned_number()); }

  std::string_view text() {
    const std::string_view found = take(bytes_.find('\0')).bytes_;
    byte();
    return found;
  }

  bool skip(uint8_t wanted) {
    if (at_end() || static_cast<uint8_t>(bytes_.front()) != wanted) return false;
    byte();
    return true;
  }

  /// A CIE or an FDE, without its length. It is empty at the end of the section.
  Reader entry() {
    const auto length = fixed<uint32_t>();
    return take(length == UINT32_MAX ? fixed<uint64_t>() : length);
  }

  uint64_t pointer(uint8_t encoding) {
    const uint64_t base = (encoding & 0x70) == DW_EH_PE_pcrel ? address_ : 0;
    switch (encoding & 0x0f) {
      case DW_EH_PE_absptr:
      case DW_EH_PE_udata8:
      case DW_EH_PE_sdata8: return base + fixed<uint64_t>();
      case DW_EH_PE_udata4: return base + fixed<uint32_t>();
      case DW_EH_PE_sdata4: return base + fixed<int32_t>();
      case DW_EH_PE_udata2: return base + fixed<uint16_t>();
      case DW_EH_PE_sdata2: return base + fixed<int16_t>();
      case DW_EH_PE_uleb128: return base + unsigned_number();
      case DW_EH_PE_sleb128: return base + signed_number();
      default: mark_damaged(); return 0;
    }
  }

 private:
  /// LEB128.
  uint64_t variable(bool is_signed) {
    uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      const uint8_t part = byte();
      value |= uint64_t{part & 0x7fU} << shift;
      if ((part & 0x80) != 0) continue;
      const bool is_negative = is_signed && (part & 0x40) != 0 && shift + 7 < 64;
      return is_negative ? value | ~uint64_t{0} << (shift + 7) : value;
    }
    mark_damaged();
    return 0;
  }

  std::string_view bytes_;
  uint64_t address_;
  bool* is_damaged_;
};

/// Where a register of the caller's is.
struct Saved {
  enum Kind { unchanged, undefined, in_frame, at_frame_pointer, in_register, elsewhere } kind = unchanged;
  int64_t value = 0;
};

struct State {
  stp_unwind_rule rule = STP_UNWIND_UNKNOWN;
  uint64_t base = 0;
  int64_t offset = 0;
  int64_t extra = 0;
  Saved second;
  Saved frame_pointer;
  Saved return_address;
};

/// What the entries of many functions share: a CIE.
struct Common {
  const stp_frame_dialect* dialect = nullptr;
  uint64_t return_column = 0;
  uint64_t code_unit = 1;
  int64_t data_unit = 1;
  uint8_t pointer_encoding = DW_EH_PE_absptr;
  bool has_augmentation_data = false;
  bool is_signal_frame = false;
  State initial;
};

/// Returns whether it wants more.
using RangeVisitor = bool (*)(const UnwindRange& range, void* argument);

/// That of this machine's 64-bit programs.
const stp_frame_dialect& own_dialect();
/// Null for programs that this machine cannot unwind.
const stp_frame_dialect* dialect_of(uint16_t elf_machine);

/// Both take an entry from just after its ID. `read_function` visits the ranges that end beyond `from`, in order.
Common read_common(Reader entry, const stp_frame_dialect& dialect);
void read_function(Reader entry, const Common& common, uint64_t from, RangeVisitor visit, void* argument);

}  // namespace call_frames
}  // namespace spile::staprun
