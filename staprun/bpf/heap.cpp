#include "staprun/bpf/heap.hpp"

#include <bpf/bpf.h>
#include <fmt/core.h>
#include <sys/mman.h>

#include <atomic>
#include <bit>
#include <cstring>

#include "staprun/bpf/refusals.hpp"

namespace spile::staprun::bpf {
namespace {

constexpr uint64_t guards = guard_before + guard_after;
/// What lies just past an object must be in the heap too.
constexpr uint64_t margin = 4096;

Error no_room() {
  return {"bpf-too-large", fmt::format("the script needs more than the {} MB that BPF can address", largest_heap >> 20),
          "lower its arrays' sizes, -DMAXSTRINGLEN or -DMAXNESTING, or run it as a module"};
}

}  // namespace

Heap::Heap(const portable::Script& script)
    : memory_(static_cast<char*>(mmap(nullptr, largest_heap + guards, PROT_READ | PROT_WRITE,
                                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0))),
      shared_(script.symbol("stp_bpf_shared")) {
  if (memory_ == MAP_FAILED) throw system_error("cannot map the script's memory");
  if (script.data.size() > largest_heap - margin) throw no_room();
  script.data.copy(bytes(0), script.data.size());
  shared().heap_used = script.data.size();
  shared().heap_bytes = largest_heap - margin;
}

Heap::~Heap() {
  munmap(memory_, largest_heap + guards);
}

void Heap::share(uint64_t room) {
  const uint64_t used = shared().heap_used;
  const uint64_t size = std::min(std::bit_ceil(used + room + margin), largest_heap);
  const bpf_map_create_opts options{.sz = sizeof options, .map_flags = BPF_F_MMAPABLE};
  map_ = FileDescriptor(bpf_map_create(BPF_MAP_TYPE_ARRAY, "spile_heap", sizeof(uint32_t), size + guards, 1, &options));
  if (!map_) throw refusal(fmt::format("cannot get {} kB for the script", size >> 10));
  void* copy = mmap(nullptr, size + guards, PROT_READ | PROT_WRITE, MAP_SHARED, map_.get(), 0);
  if (copy == MAP_FAILED) throw system_error("cannot map the script's memory");
  shared().heap_bytes = size - margin;
  std::memcpy(copy, memory_, guard_before + used);
  if (mremap(copy, size + guards, size + guards, MREMAP_MAYMOVE | MREMAP_FIXED, memory_) == MAP_FAILED)
    throw system_error("cannot map the script's memory");
  mask_ = size - 1;
}

uint64_t Heap::allocate(uint64_t size, uint64_t alignment) const {
  const std::atomic_ref used(shared().heap_used);
  stp_u64 before = used.load();
  uint64_t start = 0;
  do {
    start = (before + alignment - 1) / alignment * alignment;
    if (size > largest_heap || start + size > shared().heap_bytes) throw no_room();
  } while (!used.compare_exchange_weak(before, start + size));
  return start;
}

uint64_t Heap::add(std::string_view contents) const {
  const uint64_t address = allocate(contents.size() + 1);
  contents.copy(bytes(address), contents.size());
  return address;
}

}  // namespace spile::staprun::bpf
