// What each system call takes, by its name. target/syscall_abi.hpp has the numbers, and the exceptions.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace spile::probes {

// A description is a list of words:
//
//   NAMES:FORMAT  The next argument. FORMAT is one of syscall_formats.h, and `int` if left out.
//                 It decides which variables each plain name gives. `$x` adds the kernel's name
//                 for the argument, `~x` a variable for its text, and `@x` one for its address.
//   -             An argument that is not shown.
//   /x            A variable that is always 0, since a sibling under the same alias has it.
//   =x            SystemTap knows the call as x, which is then its `name` and a second alias.
//   +x            It also fires the alias x, under its own name.
//   >hex, >oct    How retstr shows the result.
//   &x            It is the 32-bit form of the call x, and is reported as that. If the name ends in
//                 time64, its times have 64 bits.
//   ?             It has no alias; only syscall_any sees it.
struct SyscallSignature {
  /// A narrow one is for a 32-bit ABI that passes the arguments differently.
  enum class Abi { any, narrow };

  std::string_view name;
  const char* description;
  Abi abi = Abi::any;
};

/// Sorted by name, and then by ABI.
std::span<const SyscallSignature> syscall_signatures();

/// The calls that do the work of an old one, where an architecture lacks it; none if nothing does.
std::vector<std::string> syscalls_in_place_of(std::string_view name);

}  // namespace spile::probes
