// The running kernel's BTF for a function, by which a BPF trampoline is attached to it.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "base/files.hpp"

struct btf;

namespace spile::staprun::bpf {

class Prototypes {
 public:
  struct Prototype {
    uint32_t id;
    int module;  ///< The descriptor of its module's BTF, or 0.
    int argument_count;
  };

  /// `module` is empty for the kernel. Nothing unless each argument is in a register of its own.
  std::optional<Prototype> find(const std::string& module, const std::string& function);

 private:
  struct Free {
    void operator()(btf* types) const;
  };
  using Types = std::unique_ptr<btf, Free>;
  struct Module {
    FileDescriptor descriptor;
    Types types;
  };

  Module open_module(const std::string& name) const;

  Types kernel_;
  std::map<std::string, Module> modules_;
};

}  // namespace spile::staprun::bpf
