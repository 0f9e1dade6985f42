// Where an architecture's C convention puts a function's arguments and result.
#pragma once

#include <vector>

#include "debuginfo/place.hpp"
#include "debuginfo/type.hpp"
#include "elf/architecture.hpp"

namespace spile::debuginfo {

/// BTF leaves out what decides how a structure is passed: packing, alignment and transparent unions.
enum class Structures { placed, refused };

/// One for each parameter, at the function's first instruction. Where the convention is in doubt, a place is missing.
std::vector<Place> places_at_entry(const target::Architecture& architecture, const Signature& signature,
                                   ir::Space space, Structures structures);
/// How many words of arguments the caller puts on the stack. Nothing if that is in doubt.
std::optional<int64_t> words_on_stack(const target::Architecture& architecture, const Signature& signature);
/// How many bytes into the arguments on the stack the last parameter starts. Nothing unless it is known to be there.
std::optional<uint64_t> stack_offset_of_last(const target::Architecture& architecture, const Signature& signature);
/// Just after the function has returned.
Place place_of_result(const target::Architecture& architecture, const TypePtr& type, ir::Space space,
                      Structures structures);

/// A tracepoint's callback takes a word of its own first, and saves the rest in stp_probe_state.arguments.
struct TracepointArguments {
  std::vector<Place> places;  ///< One for each parameter after the first.
  int word_count = 0;
};
TracepointArguments places_in_tracepoint(const target::Architecture& architecture, const Signature& callback);

}  // namespace spile::debuginfo
