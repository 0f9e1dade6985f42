// Recognises CPython in a program or library, stripped or not.
#pragma once

#include <optional>
#include <string>

#include "abi/image_tables.h"
#include "elf/elf_file.hpp"

namespace spile::staprun {

struct Python {
  std::string name;  ///< As "Python 3.11".
  /// Nothing if its layout is not known. It lacks the descriptor.
  std::optional<stp_interpreter_message> message;
};

std::optional<Python> find_python(const target::ElfFile& file);
/// Whether the program holds Python, links it, or is a script for it.
bool runs_python(const std::string& program);

}  // namespace spile::staprun
