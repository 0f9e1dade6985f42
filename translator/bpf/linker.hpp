// Gathers a script's functions and data, and those parts of the compiled runtime that they reach.
#pragma once

#include <deque>
#include <functional>

#include "bpf/riscv.hpp"
#include "bpf/runtime_objects.hpp"
#include "portable/script.hpp"

namespace spile::bpf {

class Linker {
 public:
  /// Gives the value of a symbol that no object defines, or nothing.
  using Resolver = std::function<std::optional<int64_t>(const std::string& name)>;

  Linker(const RuntimeObjects& runtime, Resolver resolver);

  const RuntimeObjects& runtime() const { return runtime_; }
  /// A function's number or a variable's address. Either is then part of the script.
  int64_t link(const std::string& symbol);
  /// The same, and the host can find it by name.
  int64_t publish(const std::string& symbol);

  int64_t add_function(const std::string& name);
  portable::Function& function(int64_t number) { return functions_[number]; }
  /// Zeros, on a multiple of `alignment`.
  int64_t reserve(size_t bytes, size_t alignment = sizeof(uint64_t));
  void write(int64_t address, std::string_view bytes) { script_.data.replace(address, bytes.size(), bytes); }
  /// Equal constants share a place.
  int64_t constant(const std::string& bytes);

  portable::Script& script() { return script_; }
  portable::Script finish();

 private:
  using Object = const RuntimeObject;
  using Place = RuntimeObjects::Place;

  Reference resolve(Object& object, size_t symbol, size_t from_section);
  Reference resolve_undefined(const std::string& name);
  int64_t link_section(Object& object, size_t section);
  void fill_section(Object& object, size_t section);

  const RuntimeObjects& runtime_;
  Resolver resolver_;
  std::map<Place, int64_t> sections_;
  std::vector<Place> unfilled_;
  std::map<std::string, int64_t> constants_;
  std::deque<portable::Function> functions_;
  portable::Script script_;
};

}  // namespace spile::bpf
