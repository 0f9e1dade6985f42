// What the host needs to choose a hook for a site in the kernel's code.
#pragma once

#include "bpf/tables.hpp"
#include "plan/register_use.hpp"

namespace spile::bpf {

class FunctionSites {
 public:
  explicit FunctionSites(Tables& tables);

  /// Adds "registers" and "entry_registers", which are sets, and "is_named_alone", which says that the name of its
  /// function leads the kernel to this very address and its true prototype. It leaves other families' records alone.
  void describe(const ir::Probe& probe, portable::Record& record) const;

 private:
  Tables& tables_;
  plan::RegisterUse use_;
  bool are_many_ = false;
};

}  // namespace spile::bpf
