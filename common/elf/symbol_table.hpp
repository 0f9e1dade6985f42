// Symbols by name and by address.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/files.hpp"

namespace spile::target {

/// An indirect function only picks the code that callers get.
enum class SymbolKind : uint8_t { function, indirect_function, object, thread_local_object, label };

struct Symbol {
  std::string_view name;
  uint64_t address = 0;
  uint64_t size = 0;
  SymbolKind kind = SymbolKind::label;
  bool is_global = false;
};

/// A view of flat bytes, so that a cached table costs nothing to open. Its names end in a NUL.
class SymbolTable {
 public:
  SymbolTable() = default;
  explicit SymbolTable(Blob serialized);
  explicit SymbolTable(std::vector<Symbol> symbols) : SymbolTable(Blob(serialize(std::move(symbols)))) {}
  static std::string serialize(std::vector<Symbol> symbols);
  std::string_view bytes() const { return bytes_.bytes(); }

  /// Symbols are numbered in order of address, and at one address the global ones come first.
  size_t size() const { return records_.size(); }
  Symbol operator[](size_t index) const;

  /// Those whose names fit a shell pattern, in order of name.
  std::vector<Symbol> matching(const std::string& pattern) const;
  std::vector<Symbol> named(std::string_view name) const;
  /// A global one if there is one.
  std::optional<Symbol> find(std::string_view name) const;
  std::optional<Symbol> function_containing(uint64_t address) const;
  /// Every name for that address.
  std::vector<Symbol> at(uint64_t address) const;

 private:
  struct Record {
    uint64_t address;
    uint64_t size;
    uint32_t name;
    SymbolKind kind;
    bool is_global;
    uint16_t unused;
  };

  std::span<const uint32_t> starting_with(std::string_view prefix) const;

  Blob bytes_;
  std::span<const Record> records_;
  std::span<const uint32_t> by_name_;
  const char* names_ = nullptr;
};

/// "geometry::Box::grow" for the symbol of that method: no parameters or result. Other names are returned as they are.
std::string demangled_name(std::string_view symbol);

}  // namespace spile::target
