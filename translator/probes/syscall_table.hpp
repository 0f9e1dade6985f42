// The system calls, with their numbers and signatures joined, and the syscall.* aliases that are made from them.
#pragma once

#include <string>
#include <vector>

#include "abi/syscall_formats.h"
#include "elf/architecture.hpp"

namespace spile::probes {

struct SyscallArgument {
  /// As syscall_formats.h describes them.
  enum class Kind {
    signed_int,
    unsigned_int,
    word,
    pair,
    decoded_int,
    decoded_word,
    string,
    counted_string,
    pointer,
  };

  int index = 0;
  stp_syscall_format format = STP_ARG_none;
  Kind kind = Kind::signed_int;
  std::vector<std::string> names;
  std::vector<std::string> text_names;
  std::vector<std::string> address_names;
  std::string kernel_name;
};

struct Syscall {
  int number = -1;
  int number_32 = -1;
  std::string name;  ///< What the variable `name` holds.
  std::vector<SyscallArgument> arguments;
  std::vector<std::string> zero_variables;
  stp_syscall_format result_format = STP_ARG_none;
  /// Among the aliases that reach the call, the one with the lowest rank stands for it.
  int rank = 0;
};

/// The calls that fire `syscall.NAME`; none if there is no such alias.
std::vector<Syscall> syscalls_named(const std::string& name, const target::Architecture& architecture);
/// Each such NAME, sorted.
std::vector<std::string> syscall_names(const target::Architecture& architecture);
/// Each NAME that only other architectures have.
std::vector<std::string> absent_syscall_names(const target::Architecture& architecture);

/// For these NAMEs: "syscall.read", "nd_syscall.read.return" and so on.
std::vector<std::string> syscall_aliases_of(const std::vector<std::string>& names);
/// The script text that defines one of those.
std::string define_syscall_alias(const std::string& alias);
/// Its entry in the manual; empty if it is not one of those.
std::string describe_syscall_alias(const std::string& alias, const target::Architecture& architecture);

}  // namespace spile::probes
