// The table of functions and lines that Go's runtime keeps for itself, and that stripping therefore leaves.
#pragma once

#include <functional>

#include "elf/elf_file.hpp"

namespace spile::target {

/// Reads the formats from Go 1.16 on. Damage gives fewer answers. Its texts last as long as the file.
class GoTable {
 public:
  struct Function {
    std::string_view name;
    uint64_t start = 0;
    uint64_t end = 0;
    int32_t argument_bytes = 0;  ///< Negative if it is not known.
    std::string_view record;     ///< From the field after the address.
  };

  struct Place {
    std::string_view function;
    std::string_view file;
    uint32_t line = 0;
  };

  /// Code that runs with the stack pointer `depth` bytes below where it was at the function's entry.
  struct Stretch {
    uint64_t start = 0;
    uint64_t end = 0;
    int32_t depth = 0;
  };

  using LineVisitor = std::function<void(uint64_t address, std::string_view file, uint32_t line)>;

  /// Nothing if the file has none.
  static std::optional<GoTable> of(const ElfFile& file);
  /// For a caller that has the symbols runtime.pclntab and runtime.text. It knows no inlined calls.
  static std::optional<GoTable> at(const ElfFile& file, uint64_t address, uint64_t text);

  bool is_from_go_1_18() const { return format_ != Format::go_1_16; }
  /// In order of address.
  std::vector<Function> functions() const;
  std::optional<Function> function_containing(uint64_t address) const;
  /// Visits each address where the line changes.
  void for_each_line(const Function& function, const LineVisitor& visit) const;
  /// The calls inlined at `address` from the innermost, and then the function itself. Empty outside Go's code.
  std::vector<Place> places_at(uint64_t address) const;
  /// Empty for a function that has no caller, or that switches stacks.
  std::vector<Stretch> stack_depths(const Function& function) const;

 private:
  /// Each is named for the release that brought it.
  enum class Format : uint32_t { go_1_16 = 0xfffffffa, go_1_18 = 0xfffffff0, go_1_20 = 0xfffffff1 };
  class Values;

  explicit GoTable(const ElfFile& file) : file_(&file) {}
  void read_module_data(uint64_t address);
  uint64_t row_field(uint64_t index, size_t field) const;
  uint64_t start_of(uint64_t index) const;
  std::optional<Function> function(uint64_t index) const;
  Values values(const Function& function, uint32_t offset) const;
  std::string_view name_at(uint32_t offset) const;
  std::string_view file_name(const Function& function, int32_t number) const;
  size_t fixed_bytes() const;
  std::string_view inline_tree(const Function& function) const;

  const ElfFile* file_;
  Format format_ = Format::go_1_20;
  uint8_t quantum_ = 1;
  uint64_t count_ = 0;
  uint64_t text_ = 0;
  uint64_t function_data_ = 0;  ///< The address of go:func.*, or 0.
  std::string_view names_, units_, files_, values_, functions_;
};

}  // namespace spile::target
