#include "staprun/sampler/call_chain.hpp"

#include <sys/auxv.h>

#include <algorithm>

#include "staprun/images/call_frames.hpp"
#include "staprun/sampler/python_frames.hpp"
#include "staprun/sampler/readable.hpp"
#include STP_ARCH_FILE(unwind_rows.h)
#include STP_ARCH_FILE(unwind_step.h)

#pragma weak _dl_find_object

namespace spile::sampler {
namespace {

using staprun::UnwindRange;
using staprun::call_frames::Reader;

constexpr uint8_t searchable_table = DW_EH_PE_datarel | DW_EH_PE_sdata4;

struct Frame : stp_frame {
  StackRange readable{};
  /// On a coroutine's stack, or an alternate one, only the kernel knows what can be read.
  bool may_ask_kernel = false;
};

bool may_be_generated_code(const Frame& frame, uint64_t address) {
  constexpr StackRange mappable{uint64_t{1} << 16, uint64_t{1} << STP_USER_ADDRESS_BITS};
  return frame.may_ask_kernel ? is_readable(address) : mappable.holds(address) && !frame.readable.holds(address);
}

/// An entry of the sorted table in .eh_frame_hdr. Both are distances from the start of that section.
struct TableEntry {
  int32_t code;
  int32_t description;
};

class LoadedObject {
 public:
  explicit LoadedObject(const dl_find_object& found)
      : start_(reinterpret_cast<uint64_t>(found.dlfo_map_start)),
        end_(reinterpret_cast<uint64_t>(found.dlfo_map_end)),
        index_(reinterpret_cast<uint64_t>(found.dlfo_eh_frame)) {}

  stp_unwind_row row_at(uint64_t address) {
    Reader function = read_from(description_of(address)).entry();
    const uint64_t link_address = function.address();
    Reader common = read_from(link_address - function.fixed<uint32_t>()).entry();
    if (common.fixed<uint32_t>() != 0 || is_damaged_) return {};
    UnwindRange found{};
    const auto take_first = [](const UnwindRange& range, void* result) {
      *static_cast<UnwindRange*>(result) = range;
      return false;
    };
    read_function(function, read_common(common, staprun::call_frames::own_dialect()), address, take_first, &found);
    return !is_damaged_ && found.start <= address ? found.row : stp_unwind_row{};
  }

 private:
  Reader read_from(uint64_t address) {
    const bool is_inside = address >= start_ && address < end_;
    return {{reinterpret_cast<const char*>(address), is_inside ? end_ - address : 0}, address, is_damaged_};
  }

  /// The address of the last FDE that starts at or before `address`, or 0.
  uint64_t description_of(uint64_t address) {
    Reader index = read_from(index_);
    const uint8_t version = index.byte();
    const uint8_t pointer_encoding = index.byte();
    const uint8_t count_encoding = index.byte();
    if (version != 1 || index.byte() != searchable_table) return 0;
    index.pointer(pointer_encoding);
    const auto count = static_cast<uint32_t>(index.pointer(count_encoding));
    const auto* table = reinterpret_cast<const TableEntry*>(index.take(count * sizeof(TableEntry)).address());
    if (is_damaged_) return 0;
    const TableEntry* next = std::partition_point(
        table, table + count, [&](const TableEntry& entry) { return index_ + entry.code <= address; });
    return next == table ? 0 : index_ + next[-1].description;
  }

  uint64_t start_;
  uint64_t end_;
  uint64_t index_;
  bool is_damaged_ = false;
};

/// Only code that is running, or is the kernel's, is sure to be mapped.
stp_unwind_row row_of_glue(const dl_find_object& object, uint64_t address, bool is_running) {
  const auto* start = static_cast<const char*>(object.dlfo_map_start);
  if (reinterpret_cast<uint64_t>(start) == getauxval(AT_SYSINFO_EHDR)) {
    return stp_row_of_vdso(start, static_cast<const char*>(object.dlfo_map_end) - start,
                           address - reinterpret_cast<uint64_t>(start));
  }
  if (!is_running) return {};
  const uint64_t offset = address % page_bytes;
  return stp_row_of_stub(reinterpret_cast<const char*>(address - offset), page_bytes, offset);
}

}  // namespace

bool can_walk_call_chains() {
  return _dl_find_object != nullptr;
}

uint32_t walk_call_chain(const ucontext_t& context, StackRange stack, std::span<uint64_t> addresses,
                         void (*note_code)(const dl_find_object&)) {
  Frame frame{};
  frame.known = STP_ALL_REGISTERS;
  stp_read_context(frame.registers, &context);
  frame.may_ask_kernel = !stack.holds(frame.registers[STP_SP]);
  if (!frame.may_ask_kernel) frame.readable = {frame.registers[STP_SP] - STP_RED_ZONE_BYTES, stack.high};

  uint32_t count = 0;
  bool is_guess = false;
  PythonFrames python;
  while (count < addresses.size()) {
    const uint64_t address = frame.registers[STP_PC];
    const uint64_t inside = address - (frame.is_at_call ? 1 : 0);
    dl_find_object object;
    // This lookup takes no lock, and is made for use in signal handlers.
    const bool is_loaded = _dl_find_object(reinterpret_cast<void*>(inside), &object) == 0;
    // The frame pointer may have held anything, so its word counts only if it could lead to code.
    if (count > 0 && (address == 0 || (is_guess && !is_loaded && !may_be_generated_code(frame, inside)))) break;
    if (is_loaded) note_code(object);
    stp_unwind_row row = is_loaded ? LoadedObject(object).row_at(inside) : stp_unwind_row{};
    if (STP_GLUE_LACKS_FRAME_INFORMATION && is_loaded && row.rule == STP_UNWIND_UNKNOWN)
      row = row_of_glue(object, inside, count == 0);
    is_guess = row.rule == STP_UNWIND_UNKNOWN;
    const bool has_caller = stp_unwind_step(&frame, is_guess ? &stp_frame_pointer_row : &row);
    if (has_caller)
      count += python.take_below(frame.registers[STP_SP], addresses.subspan(count, addresses.size() - count - 1));
    addresses[count++] = address;
    if (!has_caller) break;
  }
  return count + python.take_below(UINT64_MAX, addresses.subspan(count));
}

}  // namespace spile::sampler

static bool stp_frame_load(stp_frame* frame, unsigned long* word, unsigned long address) {
  using namespace spile::sampler;
  Frame& walk = *static_cast<Frame*>(frame);
  if (address % sizeof *word != 0) return false;
  if (!walk.readable.holds(address)) {
    if (!walk.may_ask_kernel || !is_readable(address)) return false;
    const uint64_t page = address - address % page_bytes;
    walk.readable = {page, page + page_bytes};
  }
  *word = *reinterpret_cast<const unsigned long*>(address);
  return true;
}

static unsigned long stp_unreplaced_return_address(unsigned long address, unsigned long /*slot*/) {
  return address;
}
