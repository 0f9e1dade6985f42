// The unwind, symbol and line tables of a program or library, as abi/image_tables.h lays them out.
#pragma once

#include <string>
#include <vector>

#include "abi/image_tables.h"
#include "elf/debug_file.hpp"
#include "elf/module_file.hpp"

namespace spile::staprun {

struct TableNeeds {
  bool names = false;  ///< Of images. Every other need implies this one.
  bool unwinding = false;
  bool symbols = false;
  bool lines = false;
  bool places = false;                ///< It leaves the naming of some addresses to staprun.
  bool of_running_processes = false;  ///< It unwinds each as it starts, too soon to ask for tables.
};

std::vector<stp_unwind_row> unwind_rows(const target::ElfFile& file);
/// The image that every 64-bit process has from the kernel; empty if there is none.
std::string own_vdso();

TableNeeds needs_of(const target::ModuleFile& script);
/// A module of the first release names the natives that it calls, and not its needs.
TableNeeds needs_of_natives(const std::vector<std::string>& natives);

/// "postgres+0x1a2b30", for code with no symbol. `address` is that of link time, which is what addr2line takes.
std::string name_by_address(std::string_view path, uint64_t address);

struct ImageTables {
  std::vector<stp_unwind_row> unwind;
  std::vector<stp_symbol_row> symbols;
  std::vector<stp_line_row> lines;
  std::string text;
  std::string build_id;               ///< It is not sent.
  std::optional<int64_t> text_delta;  ///< Nor is this: what to add to an offset in the code for its address.

  /// Tables with nothing but the image's name.
  explicit ImageTables(const std::string& name) : text(name.c_str(), name.size() + 1) {}
  /// Throws if the file is damaged.
  void add(const target::ElfFile& file, const TableNeeds& needs, const target::DebugFetcher& fetch);
  /// The payload of STP_IMAGE_TABLES.
  std::string encode(int descriptor) const;
};

}  // namespace spile::staprun
