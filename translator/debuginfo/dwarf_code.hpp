// The places within one copy of a function's code.
#pragma once

#include <string>
#include <vector>

#include "debuginfo/dwarf_info.hpp"

namespace spile::debuginfo {

struct Statement {
  uint32_t line;
  uint64_t address;
  uint32_t view;
  uint32_t column;
};

struct SourceLine {
  const char* file = nullptr;
  uint32_t line = 0;
};

/// Where the line table says that a copy of a function starts.
SourceLine first_line_of(const Entry& function);

/// Every start of a statement of the function's own text, in order of address.
std::vector<Statement> all_statements(const DwarfInfo& info, const Instance& instance);
/// The first of those on each line, in order of line.
std::vector<Statement> first_statements(const DwarfInfo& info, const Instance& instance);
/// For each of some first statements, it and the copies that the compiler made of it, as by unrolling a loop.
std::vector<Statement> with_copies(const DwarfInfo& info, const Instance& instance,
                                   const std::vector<Statement>& firsts);
/// Whether the line table has a row there, which proves that an instruction starts there.
bool starts_instruction(const DwarfInfo& info, const Instance& instance, uint64_t address);

/// Unoptimised code describes its parameters only once it has stored them in its frame. For such a function this is
/// the address just after that, unless a loop comes back there. Otherwise it is the function's own.
uint64_t address_after_prologue(const DwarfInfo& info, const Instance& instance);

/// The function, perhaps inlined into `outer`, whose own code is at the address.
const Instance& innermost_at(const DwarfInfo& info, const Instance& outer, uint64_t address);

struct Label {
  std::string name;
  uint32_t line;
  uint64_t address;
};

std::vector<Label> labels_of(const DwarfInfo& info, const Instance& instance);

struct Callee {
  uint64_t address;
  const Instance* instance;  ///< Null if it has no debug information.
  /// Where it returns to; 0 if it is inlined.
  uint64_t return_address;
  bool is_tail_call;
};

/// One for each direct call of a function in the same file.
std::vector<Callee> callees_of(const DwarfInfo& info, const Instance& instance);

}  // namespace spile::debuginfo
