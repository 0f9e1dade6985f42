// All of a script's state: one array in the kernel, which this process maps too.
#pragma once

#include <string>

#include "abi/bpf.h"
#include "base/files.hpp"
#include "portable/script.hpp"

namespace spile::staprun::bpf {

/// The verifier allows no larger offset.
constexpr uint64_t largest_heap = uint64_t{256} << 20;
/// An address is masked before its instruction's offset or a helper's size is added, so those may lead past either end.
constexpr int64_t guard_before = 4096, farthest_offset = 32760, guard_after = 65536;

class Heap {
 public:
  /// It starts as this process's own memory, since its size depends on what the script allocates at the start.
  explicit Heap(const portable::Script& script);
  Heap(const Heap&) = delete;
  Heap& operator=(const Heap&) = delete;
  ~Heap();

  /// Moves it into the kernel, with at least that much room left.
  void share(uint64_t room);
  int map() const { return map_.get(); }
  uint64_t mask() const { return mask_; }

  char* bytes(uint64_t address) const { return memory_ + guard_before + (address & mask_); }
  template <typename Plain>
  Plain& at(uint64_t address) const {
    return *reinterpret_cast<Plain*>(bytes(address));
  }
  uint64_t address_of(const void* object) const { return static_cast<const char*>(object) - bytes(0); }
  stp_bpf_shared& shared() const { return at<stp_bpf_shared>(shared_); }

  /// Zeros. Throws if there is no room.
  uint64_t allocate(uint64_t size, uint64_t alignment = sizeof(uint64_t)) const;
  uint64_t add(std::string_view contents) const;

 private:
  char* memory_;
  uint64_t mask_ = largest_heap - 1;
  uint64_t shared_;
  FileDescriptor map_;
};

}  // namespace spile::staprun::bpf
