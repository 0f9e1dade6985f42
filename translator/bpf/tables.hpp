// A script's data, laid out as the runtime's C expects: its globals and its constants.
#pragma once

#include <bit>

#include "bpf/linker.hpp"
#include "emit/unit.hpp"

namespace spile::bpf {

/// A heap address where the C structures have a pointer.
template <typename Pointer>
void point(Pointer& pointer, int64_t address) {
  pointer = std::bit_cast<Pointer>(address);
}

template <typename Plain>
std::string bytes_of(const Plain& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

/// Each function gives an address.
class Tables {
 public:
  Tables(emit::Unit& unit, Linker& linker);

  emit::Unit& unit() const { return unit_; }
  Linker& linker() const { return linker_; }

  int64_t globals() const { return descriptions_; }
  size_t global_count() const { return global_count_; }
  int64_t description(size_t global) const;
  /// Of a scalar's value, or of the pointer to an array or an aggregate.
  int64_t storage(size_t global) const { return places_[global].storage; }
  int64_t histogram(size_t global, const ir::Histogram& shape) const;
  /// An array of struct stp_lock_use, and its length.
  std::pair<int64_t, int64_t> lock_uses(const plan::Locks& locks, bool takes_tally_lock);

  /// Of a C string.
  int64_t text(const std::string& text) const;
  int64_t literal(const std::string& text) const;
  int64_t format(const std::vector<ir::FormatPiece>& pieces) const;
  int64_t regex(const ir::Regex& regex);
  int64_t anchor(const ir::Anchor& anchor);

 private:
  struct Places {
    int64_t storage = 0, histograms = 0, lock = 0;
  };

  void add_storage(size_t index);
  void describe(size_t index);

  emit::Unit& unit_;
  Linker& linker_;
  std::vector<Places> places_;
  std::map<std::string, int64_t> anchors_;
  size_t global_count_ = 0;
  int64_t descriptions_ = 0;
};

}  // namespace spile::bpf
