// How QEMU is to be a machine of each architecture.
#pragma once

#include "elf/architecture.hpp"

namespace spile::vm {

struct Board {
  const char* options;
  const char* emulated_processor;
  const char* console;
  /// The bus on which a device can be plugged in while the guest runs.
  const char* late_bus;
};

inline Board board_of(const target::Architecture& architecture) {
  // The standard cipher of pointer authentication, and long vectors, are many times slower to emulate.
  constexpr Board arm64{.options = "-machine virt,gic-version=max -device pcie-root-port,id=late,chassis=1",
                        .emulated_processor = "max,pauth-impdef=on,sve=off,sme=off",
                        .console = "ttyAMA0",
                        .late_bus = "late"};
  // QEMU emulates the "fast" string instructions of ERMS a byte at a time, which costs a third of a boot. FSRM goes
  // with it, since Linux 6.1's memmove() takes the one to imply the other.
  constexpr Board x86_64{
      .options = "", .emulated_processor = "max,la57=off,erms=off,fsrm=off", .console = "ttyS0", .late_bus = "pci.0"};
  return architecture.elf_machine == EM_AARCH64 ? arm64 : x86_64;
}

}  // namespace spile::vm
