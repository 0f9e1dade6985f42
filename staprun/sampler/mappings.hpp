// Tells the profiler about this process's executable mappings, each once.
#pragma once

#include <cstdint>

#include "staprun/sampler/outbox.hpp"

namespace spile::sampler {

class Mappings {
 public:
  void forget() { known().count = 0; }
  /// Reports those that are new or changed. One that does not fit is tried again next time.
  void scan(Outbox& outbox);
  bool holds(uint64_t address) const;

 private:
  struct Mapping {
    uint64_t start;
    uint64_t end;
    uint64_t fingerprint;
  };

  /// In order of address.
  struct List {
    const Mapping* at(uint64_t address) const;

    size_t count;
    std::array<Mapping, 8192> mappings;
  };

  List& known() { return lists_[known_index_]; }
  void read_line(char* line, List& found, Outbox& outbox);

  std::array<List, 2> lists_{};
  size_t known_index_{};
  std::array<char, 32768> text_{};
};

}  // namespace spile::sampler
