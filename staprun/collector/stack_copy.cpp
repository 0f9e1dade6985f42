#include "staprun/collector/stack_copy.hpp"

#include <fmt/core.h>
#include <linux/perf_event.h>
#include <sys/stat.h>

#include <algorithm>

#include "abi/sampler.h"
#include "staprun/images/image_tables.hpp"
#include STP_ARCH_FILE(unwind_step.h)

namespace spile::staprun {
namespace {

struct CopiedFrame : stp_frame {
  uint64_t stack_start;
  std::string_view stack;
};

/// The link serves for a deleted file, but only for root, and only while the mapping lasts.
std::string file_of(pid_t process, const CodeMapping& mapping) {
  const std::string link = fmt::format("/proc/{}/map_files/{:x}-{:x}", process, mapping.start, mapping.end);
  struct stat status {};
  return stat(link.c_str(), &status) == 0 && status.st_ino == mapping.inode ? link
                                                                            : path_seen_by(process, mapping.path);
}

stp_unwind_row row_at(const UnwindRows& rows, uint64_t place) {
  const auto next = std::ranges::upper_bound(rows, place, {}, &stp_unwind_row::place);
  return next == rows.begin() ? stp_unwind_row{} : next[-1];
}

/// An epilogue's rows still name the slots that it has popped. They lie below the copy, and the register has the value.
void skip_popped_slots(stp_unwind_row& row, const CopiedFrame& frame) {
  if (row.rule != STP_UNWIND_DIRECT || row.base != STP_SP || frame.is_at_call) return;
  if (row.offset + row.fp_slot < 0) row.fp_slot = STP_SLOT_UNCHANGED;
  if (row.offset + row.second_slot < 0) row.second_slot = STP_SLOT_UNCHANGED;
}

}  // namespace

UnwindRows read_unwind_rows(pid_t process, const CodeMapping& mapping) {
  try {
    if (mapping.path == "[vdso]") return unwind_rows(target::ElfFile(own_vdso(), "vdso"));
    const std::string file = file_of(process, mapping);
    if (file.starts_with('/') && is_regular_file(file)) return unwind_rows(target::ElfFile(file));
  } catch (const Error&) {
    // The frame pointer may serve, and the script warns when it wants the file's names.
  }
  return {};
}

std::vector<uint64_t> unwind_stack_copy(const PerfSample& sample, std::string_view stack, AddressSpace& space,
                                        const std::function<const UnwindRows&(const CodeMapping&)>& rows_of) {
  CopiedFrame frame{};
  frame.known = STP_ALL_REGISTERS;
  for (size_t i = 0; i < sample_registers.size(); i++) frame.registers[sample_registers[i]] = sample.registers[i];
  frame.stack_start = frame.registers[STP_SP];
  frame.stack = stack;
  frame.is_narrow = sample.register_abi != PERF_SAMPLE_REGS_ABI_64;
  if (frame.is_narrow && !STP_UNWINDS_NARROW_PROGRAMS) return {frame.registers[STP_PC]};

  std::vector<uint64_t> addresses;
  while (addresses.size() < STP_DEEPEST_SAMPLE) {
    const uint64_t inside = frame.registers[STP_PC] - (frame.is_at_call ? 1 : 0);
    const CodeMapping* mapping = space.find(inside);
    if (!mapping && !addresses.empty()) break;
    addresses.push_back(frame.registers[STP_PC]);
    stp_unwind_row row{};
    // A 32-bit program's vDSO is not ours.
    if (mapping && !(frame.is_narrow && mapping->path == "[vdso]"))
      row = row_at(rows_of(*mapping), inside - mapping->start + mapping->file_offset);
    skip_popped_slots(row, frame);
    if (!stp_unwind_step(&frame, row.rule == STP_UNWIND_UNKNOWN ? &stp_frame_pointer_row : &row)) break;
  }
  return addresses;
}

}  // namespace spile::staprun

static bool stp_frame_load(stp_frame* frame, unsigned long* word, unsigned long address) {
  const auto& copied = *static_cast<spile::staprun::CopiedFrame*>(frame);
  const uint64_t offset = address - copied.stack_start;
  if (offset >= copied.stack.size() || copied.stack.size() - offset < sizeof *word) return false;
  *word = spile::staprun::fields_at<unsigned long>(copied.stack, offset);
  return true;
}

static unsigned long stp_unreplaced_return_address(unsigned long address, unsigned long /*slot*/) {
  return address;
}
