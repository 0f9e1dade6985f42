// The interrupted thread's Python frames, as the words of abi/source_frames.h. Safe in a signal handler.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "stacks/python_walk.h"

namespace spile::sampler {

class PythonFrames : private stp_python_walk {
 public:
  /// It has none unless the program is a known Python, and the profiler wants them.
  PythonFrames();

  /// Takes those that belong to native frames below this stack address. Returns how many it wrote.
  size_t take_below(uint64_t stack_address, std::span<uint64_t> words);

  static bool load(stp_python_walk* walk, void* to, uint64_t from, size_t bytes);

 private:
  uint64_t take();
  bool can_read_page(uint64_t page);

  std::array<uint64_t, 16> readable_pages_{};
};

}  // namespace spile::sampler
