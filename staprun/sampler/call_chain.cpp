#include "staprun/sampler/call_chain.hpp"

#include <algorithm>

#include "stacks/unwind_step.h"
#include "staprun/call_frames.hpp"
#include "staprun/sampler/system.hpp"

namespace spile::sampler {
namespace {

using staprun::UnwindRange;
using staprun::call_frames::Reader;

constexpr uint64_t page_bytes = 4096;
constexpr uint8_t searchable_table = DW_EH_PE_datarel | DW_EH_PE_sdata4;

constexpr std::array<std::pair<stp_register, int>, 17> context_registers{{{STP_RAX, REG_RAX},
                                                                          {STP_RBX, REG_RBX},
                                                                          {STP_RCX, REG_RCX},
                                                                          {STP_RDX, REG_RDX},
                                                                          {STP_RSI, REG_RSI},
                                                                          {STP_RDI, REG_RDI},
                                                                          {STP_RBP, REG_RBP},
                                                                          {STP_RSP, REG_RSP},
                                                                          {STP_R8, REG_R8},
                                                                          {STP_R9, REG_R9},
                                                                          {STP_R10, REG_R10},
                                                                          {STP_R11, REG_R11},
                                                                          {STP_R12, REG_R12},
                                                                          {STP_R13, REG_R13},
                                                                          {STP_R14, REG_R14},
                                                                          {STP_R15, REG_R15},
                                                                          {STP_RIP, REG_RIP}}};

struct Frame : stp_frame {
  uint64_t readable_page = UINT64_MAX;
};

/// The kernel reads the new mask before it rejects the request. Unlike process_vm_readv, every sandbox allows this.
bool is_readable(uint64_t address) {
  constexpr int bad_request = -1;
  return address >= page_bytes && syscall(SYS_rt_sigprocmask, bad_request, address, nullptr, sizeof(uint64_t)) != 0 &&
         errno == EINVAL;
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
    read_function(function, read_common(common), address, take_first, &found);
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

}  // namespace

uint32_t walk_call_chain(const ucontext_t& context, std::span<uint64_t> addresses) {
  Frame frame{};
  frame.known = STP_ALL_REGISTERS;
  for (const auto& [ours, theirs] : context_registers) frame.registers[ours] = context.uc_mcontext.gregs[theirs];

  uint32_t count = 0;
  bool is_guess = false;
  while (count < addresses.size()) {
    const uint64_t address = frame.registers[STP_RIP];
    const uint64_t inside = address - (frame.is_at_call ? 1 : 0);
    dl_find_object object;
    // This lookup takes no lock, and is made for use in signal handlers.
    const bool is_loaded = _dl_find_object(reinterpret_cast<void*>(inside), &object) == 0;
    // rbp may have held anything, so its word counts only if it leads to memory.
    if (count > 0 && (address == 0 || (is_guess && !is_loaded && !is_readable(inside)))) break;
    addresses[count++] = address;
    const stp_unwind_row row = is_loaded ? LoadedObject(object).row_at(inside) : stp_unwind_row{};
    is_guess = row.rule == STP_UNWIND_UNKNOWN;
    if (!stp_unwind_step(&frame, is_guess ? &stp_frame_pointer_row : &row)) break;
  }
  return count;
}

}  // namespace spile::sampler

static bool stp_frame_load(stp_frame* frame, unsigned long* word, unsigned long address) {
  using namespace spile::sampler;
  uint64_t& readable_page = static_cast<Frame*>(frame)->readable_page;
  if (address % sizeof *word != 0 || (address / page_bytes != readable_page && !is_readable(address))) return false;
  readable_page = address / page_bytes;
  *word = *reinterpret_cast<const unsigned long*>(address);
  return true;
}

static unsigned long stp_true_return_address(unsigned long address, unsigned long /*slot*/) {
  return address;
}
