// The line and the inlined calls at an address, from DWARF. Only the units that are asked about are read.
#pragma once

#include <elfutils/libdw.h>

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace spile::staprun {

/// What is not known is empty or 0.
struct SourcePlace {
  std::string function;
  std::string file;
  uint32_t line = 0;
};

class InlinedCalls {
 public:
  /// `dwarf` must outlive this. Without `has_entries` it gives only lines.
  InlinedCalls(Dwarf* dwarf, bool has_entries);

  /// The calls inlined at `address` from the innermost, and last the place in the function, which has no name here.
  std::vector<SourcePlace> places_at(uint64_t address, bool wants_lines);

 private:
  /// Some addresses, and the index of what they belong to.
  struct Range {
    uint64_t start, end;
    size_t owner;
  };

  static constexpr size_t none = SIZE_MAX;

  struct Call {
    Dwarf_Die entry;
    size_t caller;
  };

  struct Unit {
    std::vector<Range> functions;                 ///< Sorted.
    std::vector<std::vector<Range>> call_ranges;  ///< For each function. A call comes before those within it.
    std::vector<Call> calls;
    Dwarf_Off last_entry = 0;
  };

  static const Range* find(const std::vector<Range>& sorted, uint64_t address);
  void add_ranges(Dwarf_Die* entry, size_t owner, std::vector<Range>& ranges);
  void read_children(Dwarf_Die* parent, Unit& unit, size_t function, size_t caller, int depth);
  Unit& unit_of(size_t root);

  bool has_entries_;
  size_t range_count_ = 0;
  std::vector<Dwarf_Die> roots_;
  std::vector<Range> root_ranges_;
  std::map<size_t, Unit> units_;
};

}  // namespace spile::staprun
