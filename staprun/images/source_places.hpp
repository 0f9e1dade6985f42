// A program or library that is kept open, to tell where in its source a frame is.
#pragma once

#include "elf/go_table.hpp"
#include "staprun/images/inlined_calls.hpp"

namespace spile::staprun {

class SourcePlaces {
 public:
  /// Null if the file has no DWARF, debug file or Go table. Damage may throw.
  static std::unique_ptr<SourcePlaces> of(std::unique_ptr<target::ElfFile> file);

  /// As InlinedCalls::places_at(), for an offset in the file. It may be empty, and damage may throw.
  std::vector<SourcePlace> at(uint64_t offset, bool wants_lines);

 private:
  bool is_cut_short() const;

  std::unique_ptr<target::ElfFile> file_, debug_file_;
  /// Each file, and how much of it is mapped.
  std::vector<std::pair<FileDescriptor, size_t>> mapped_;
  std::optional<target::GoTable> go_;
  std::optional<InlinedCalls> dwarf_;
};

}  // namespace spile::staprun
