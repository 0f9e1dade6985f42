// A program's code, cut into functions and their parts by its symbols and .eh_frame, and decoded on demand.
#pragma once

#include <map>

#include "target/frame_table.hpp"
#include "target/machine_code.hpp"

namespace spile::target {

/// Go's assembly, and the wrappers that it calls, keep an older convention.
enum class Language { go, go_assembly, other };

struct CodePart {
  /// Empty in a stripped file.
  std::string_view name;
  Language language = Language::other;
  uint64_t size = 0;
  MachineCode code;
};

/// Whether the symbol names code that a compiler has moved out of its function.
bool is_cold_part(std::string_view symbol);

class CodeMap {
 public:
  CodeMap(const ElfFile& file, const SymbolTable& symbols);

  const ElfFile& file() const { return file_; }
  const SymbolTable& symbols() const { return symbols_; }
  const InstructionSet& instructions() const { return instruction_set_of(file_.architecture()); }
  const FrameTable& frames();

  /// Null if its extent is not known, or it cannot be decoded whole.
  const CodePart* part_at(uint64_t address);
  /// Where parts of the same function may start that only a jump table leads to.
  std::vector<uint64_t> cold_parts_of(const CodePart& part);

  /// The functions whose addresses the resolver of an indirect function takes, itself or in a function that it calls.
  std::vector<uint64_t> choices_of(uint64_t resolver);

  Language language_at(uint64_t address) const;
  /// Go has kept the goroutine in a register since 1.17.
  bool has_go_registers() const;

  bool is_in_linkage_table(uint64_t address) const;
  /// The function of this file that the stub leads to, unless another file overrides it. Otherwise the stub.
  uint64_t behind_stub(uint64_t address);
  /// The starts of the functions, and the stubs, whose names fit a pattern.
  std::vector<uint64_t> entries_named(const std::string& pattern);

 private:
  const std::map<uint64_t, std::string>& stubs();

  const ElfFile& file_;
  const SymbolTable& symbols_;
  uint64_t go_start_ = 0, go_end_ = 0;
  std::optional<FrameTable> frames_;
  std::optional<std::map<uint64_t, std::string>> stubs_;
  std::map<uint64_t, std::optional<CodePart>> parts_;
};

}  // namespace spile::target
