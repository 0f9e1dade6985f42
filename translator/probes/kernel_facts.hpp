// What the runtime for BPF, which has no headers, must know of the kernel. runtime/bpf/kernel.h says how it asks.
#pragma once

#include <map>

#include "probes/targets.hpp"

namespace spile::probes {

/// The answers that come from BTF are cached, as reading that would be half of a small script's translation.
class KernelFacts {
 public:
  KernelFacts(Targets& targets, const Cache& cache) : targets_(targets), cache_(cache) {}

  /// Nothing if the symbol is no such question.
  std::optional<int64_t> answer(const std::string& symbol);
  void save() const;

 private:
  int64_t of_types(const std::string& symbol);

  Targets& targets_;
  const Cache& cache_;
  std::string key_;
  std::map<std::string, int64_t> of_types_;
  bool has_learned_ = false;
};

}  // namespace spile::probes
