// Folded stacks as a flame graph.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>

namespace spile::staprun {

class FlameGraph {
 public:
  /// The outermost name comes first, and `unit` is empty for samples. Returns false, and takes nothing, if the sum
  /// would grow too large or earlier stacks had another unit.
  bool add(std::span<const std::string_view> names, uint64_t count, std::string_view unit);
  bool is_empty() const { return root_.count == 0; }
  /// A whole SVG document that needs no other file.
  std::string to_svg(const std::string& title) const;

 private:
  struct Frame {
    uint64_t count = 0;
    std::map<std::string, Frame, std::less<>> callees;
  };

  void draw(const std::string& name, const Frame& frame, uint64_t start, size_t depth, std::string& svg) const;

  Frame root_;
  std::string unit_;
  size_t deepest_ = 0;
};

/// Any bytes as XML text. What XML cannot hold becomes U+FFFD.
std::string xml_escape(std::string_view text);

}  // namespace spile::staprun
