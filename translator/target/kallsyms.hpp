// The kernel's own symbol table, which a stripped kernel still has.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace spile::target {

struct KernelSymbol {
  uint64_t address = 0;
  char type = '?';  ///< The letter that nm would print.
  std::string name;
};

/// Finds and decodes the compressed tables in a kernel's read-only data, which is linked at `address`. Empty if they
/// are not there.
std::vector<KernelSymbol> decode_kallsyms(std::string_view data, uint64_t address);

/// From the text of /proc/kallsyms, without the modules' symbols.
std::vector<KernelSymbol> parse_kallsyms_text(std::string_view text);

}  // namespace spile::target
