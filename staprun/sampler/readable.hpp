// Whether this process's own memory can be read, with no risk of a fault.
#pragma once

#include "staprun/sampler/system.hpp"

namespace spile::sampler {

constexpr uint64_t page_bytes = 4096;

/// The kernel reads the new mask before it rejects the request. Unlike process_vm_readv, every sandbox allows this.
inline bool is_readable(uint64_t address) {
  constexpr int bad_request = -1;
  return address >= page_bytes &&
         call_kernel(SYS_rt_sigprocmask, bad_request, address, nullptr, sizeof(uint64_t)) != 0 && errno == EINVAL;
}

}  // namespace spile::sampler
