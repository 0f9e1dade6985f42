// The static markers that <sys/sdt.h> leaves in a program.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "elf/elf_file.hpp"

namespace spile::target {

struct Marker {
  std::string provider;
  std::string name;
  uint64_t address = 0;
  uint64_t semaphore = 0;  ///< 0 for none.
  std::vector<std::string> operands;
};

std::vector<Marker> markers_in(const ElfFile& file);

struct RegisterPart {
  int index = 0;  ///< An enum stp_register.
  int shift = 0;  ///< 8 for %ah and its kin.
  int bits = 64;
};

/// An operand in the assembler's syntax. A constant's value and a memory operand's address are both
/// symbol + offset + base + index * scale.
struct MarkerOperand {
  enum class Kind { constant, in_register, in_vector_register, in_memory };

  Kind kind = Kind::constant;
  int size = 8;
  bool is_signed = false;
  bool is_floating = false;
  std::string symbol;
  int64_t offset = 0;
  std::optional<RegisterPart> base;
  std::optional<RegisterPart> index;
  int scale = 1;
  int vector_register = 0;
  /// The address counts from the thread pointer, and the symbol is a thread-local one.
  bool is_thread_local = false;
};

/// Whether it is a general or an xmm register, without the '%'.
bool is_register_name(std::string_view name);

/// Throws an Error that says what is wrong with it.
MarkerOperand parse_marker_operand(std::string_view text);

}  // namespace spile::target
