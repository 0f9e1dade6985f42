// Runs portable code in this process. Begin and end probes, and all that sets a script up, need no verifier that way.
#pragma once

#include <functional>
#include <span>

#include "staprun/bpf/heap.hpp"

namespace spile::staprun::bpf {

class Interpreter {
 public:
  using Arguments = std::span<const uint64_t, 5>;
  /// Carries out a row of portable::helpers.
  using HelperRunner = std::function<uint64_t(size_t helper, Arguments arguments)>;

  Interpreter(const portable::Script& script, Heap& heap, HelperRunner run_helper);

  /// Of a function that the script has published.
  uint64_t call(const std::string& name, std::initializer_list<uint64_t> arguments = {});

 private:
  void load(size_t function);
  uint64_t access(const portable::Instruction& step, uint64_t address, uint64_t value, uint64_t expected) const;

  const portable::Script& script_;
  Heap& heap_;
  HelperRunner run_helper_;
  uint64_t runner_;
  /// Every function's, with no labels. A jump's target is a place here.
  std::vector<portable::Instruction> code_;
  std::vector<size_t> starts_;
};

}  // namespace spile::staprun::bpf
