#include "target/abi.hpp"

namespace spile::target {

const Abi& abi_of(const Architecture& architecture) {
  switch (architecture.elf_machine) {
    case EM_AARCH64: return arm64_abi;
    case EM_386: return i386_abi;
    default: return x86_64_abi;
  }
}

}  // namespace spile::target
