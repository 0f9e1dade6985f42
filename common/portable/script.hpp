// A script that was built with --runtime=bpf, and the file that holds it.
#pragma once

#include <map>

#include "elf/architecture.hpp"
#include "portable/code.hpp"

namespace spile::portable {

/// What the host needs to attach a site, or to find an anchor. A member that is missing is 0, or empty.
struct Record {
  std::map<std::string, int64_t> numbers;
  std::map<std::string, std::string> texts;

  int64_t number(const std::string& name) const;
  std::string text(const std::string& name) const;
};

struct Script {
  std::vector<Function> functions;
  /// The start of the heap.
  std::string data;
  /// The addresses of the runtime's variables, and the numbers of its functions.
  std::map<std::string, uint64_t> symbols;
  /// These have the members of their C structures, and "self", which is the address of that.
  std::vector<Record> sites, anchors;
  /// As in a module's .modinfo.
  std::vector<std::string> info;

  /// Throws if there is none.
  uint64_t symbol(const std::string& name) const;

  /// An ELF file for that processor.
  std::string to_file(const target::Architecture& architecture) const;
  /// Throws unless it is sound enough to be run.
  static Script from_file(const std::string& bytes, const std::string& path);
};

}  // namespace spile::portable
