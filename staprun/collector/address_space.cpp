#include "staprun/collector/address_space.hpp"

#include <fmt/core.h>

#include "base/files.hpp"

namespace spile::staprun {

AddressSpace AddressSpace::forked(pid_t child) const {
  AddressSpace copy(child);
  copy.mappings_ = mappings_;
  for (auto& [start, mapping] : copy.mappings_) mapping.was_sent = false;
  return copy;
}

void AddressSpace::add(const CodeMapping& mapping) {
  if (mapping.start >= mapping.end) return;
  split_at(mapping.start);
  split_at(mapping.end);
  mappings_.erase(mappings_.lower_bound(mapping.start), mappings_.lower_bound(mapping.end));
  mappings_.emplace(mapping.start, mapping);
}

CodeMapping* AddressSpace::find(uint64_t address) {
  auto next = mappings_.upper_bound(address);
  if (next == mappings_.begin()) return nullptr;
  CodeMapping& mapping = (--next)->second;
  return address < mapping.end ? &mapping : nullptr;
}

void AddressSpace::split_at(uint64_t address) {
  CodeMapping* lower = find(address);
  if (!lower || lower->start == address) return;
  CodeMapping upper = *lower;
  upper.file_offset += address - lower->start;
  upper.start = lower->end = address;
  mappings_.emplace(address, upper);
}

std::string path_seen_by(pid_t process, const std::string& path) {
  const std::string through_root = fmt::format("/proc/{}/root{}", process, path);
  return is_regular_file(through_root) ? through_root : path;
}

}  // namespace spile::staprun
