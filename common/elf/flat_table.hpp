// Tables of plain records that are used straight from the bytes of a file.
#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace spile::target {

template <typename Record>
std::string_view bytes_of(const std::vector<Record>& records) {
  return {reinterpret_cast<const char*>(records.data()), records.size() * sizeof(Record)};
}

/// `bytes` must be aligned for the record, as the parts of pack() are.
template <typename Record>
std::span<const Record> records_in(std::string_view bytes) {
  return {reinterpret_cast<const Record*>(bytes.data()), bytes.size() / sizeof(Record)};
}

/// A copy of the record at any alignment; nothing if it does not fit.
template <typename Record>
std::optional<Record> record_at(std::string_view bytes, uint64_t offset) {
  if (offset > bytes.size() || bytes.size() - offset < sizeof(Record)) return std::nullopt;
  Record record;
  std::memcpy(&record, bytes.data() + offset, sizeof record);
  return record;
}

/// The text from `offset` up to a NUL or the end.
inline std::string_view text_at(std::string_view bytes, uint64_t offset) {
  if (offset >= bytes.size()) return "";
  return bytes.substr(offset, bytes.find('\0', offset) - offset);
}

/// Keeps each string once, with a NUL after it. The empty string is at 0.
class StringPool {
 public:
  StringPool() { add(""); }

  uint32_t add(std::string_view text) {
    const auto [entry, is_new] = offsets_.try_emplace(std::string(text), static_cast<uint32_t>(bytes_.size()));
    if (is_new) bytes_.append(text).push_back('\0');
    return entry->second;
  }
  const char* at(uint32_t offset) const { return bytes_.data() + offset; }
  const std::string& bytes() const { return bytes_; }

 private:
  std::string bytes_;
  std::unordered_map<std::string, uint32_t> offsets_;
};

/// What a pattern's matches must all start with.
inline std::string_view literal_prefix(std::string_view pattern) {
  return pattern.substr(0, pattern.find_first_of("*?[\\"));
}

}  // namespace spile::target
