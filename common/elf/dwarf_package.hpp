// Split DWARF whose .dwo files were gathered into PROGRAM.dwp, which Debian 12's libdw cannot read.
#pragma once

#include <elfutils/libdw.h>

#include <memory>

#include "elf/elf_file.hpp"

namespace spile::target {

/// The .dwo file that a skeleton unit names; "" for any other unit.
const char* split_file_name(Dwarf_Die* unit);

/// Makes the .dwo files again, in a folder that must outlive the DWARF. libdw seeks them beside the file that the
/// program's `descriptor` is open on, so that is pointed into the folder. The program must be mapped by then.
std::unique_ptr<TemporaryDirectory> unpack_dwarf_package(const ElfFile& program, int descriptor);

}  // namespace spile::target
