// What the runtime and staprun are told about a script, whichever form its code has.
#pragma once

#include "emit/unit.hpp"

namespace spile::emit {

/// A number in struct stp_script.
struct Fact {
  const char* member;
  size_t offset, size;
  int64_t value;
};

/// All but those of its tables and frames. Comes after the routines have been written.
std::vector<Fact> facts_of(const Unit& unit);
/// The probes that can fire, in the order of the table of sites.
std::vector<const ir::Probe*> probes_in_order(const ir::Program& program);
/// The globals that name=value can set.
std::vector<size_t> settable_globals(const ir::Program& program);
/// The key=value entries of .modinfo.
std::vector<std::string> module_info(const Unit& unit);
/// Throws if a return probe keeps more than the runtime has room for.
void check_entry_bytes(size_t bytes, const ir::Routine& handler);

}  // namespace spile::emit
