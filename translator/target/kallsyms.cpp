// Nothing points at the tables, so they are found by their shape:
//
//   count, names, markers, ..., tokens, token index
//
// A name is a length and that many token numbers. A marker is where every 256th name starts. The addresses, as offsets
// and their base, come either just before the count or just after the token index. From Linux 7.0 there is no
// base, as each offset counts from its own place, and the tables are aligned to 4 bytes in place of 8.
#include "target/kallsyms.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "base/text.hpp"
#include "elf/flat_table.hpp"

namespace spile::target {
namespace {

constexpr size_t token_count = 256;
constexpr size_t names_per_marker = 256;
constexpr size_t wide_alignment = 8;
constexpr size_t narrow_alignment = 4;
constexpr uint64_t max_symbols = 1 << 22;
constexpr uint64_t lowest_kernel_address = 0xffff000000000000;

size_t aligned(size_t offset, size_t alignment) {
  return (offset + alignment - 1) / alignment * alignment;
}

struct Tokens {
  std::array<std::string_view, token_count> texts;
  size_t start = 0;
  size_t end_of_index = 0;
};

/// Each digit is a token of its own, numbered by its character code.
std::optional<Tokens> tokens_around(std::string_view data, size_t digits, size_t alignment) {
  size_t end = digits;
  for (size_t token = '0'; token < token_count; token++) end += text_at(data, end).size() + 1;
  const size_t index = aligned(end, alignment);
  const auto offsets = record_at<std::array<uint16_t, token_count>>(data, index);
  if (!offsets || (*offsets)['0'] > digits) return std::nullopt;

  Tokens tokens{{}, digits - (*offsets)['0'], index + sizeof *offsets};
  size_t expected = 0;
  for (size_t token = 0; token < token_count; token++) {
    if ((*offsets)[token] != expected) return std::nullopt;
    tokens.texts[token] = text_at(data, tokens.start + expected);
    expected += tokens.texts[token].size() + 1;
  }
  return tokens;
}

std::optional<Tokens> find_tokens(std::string_view data, size_t alignment) {
  std::string digits;
  for (char digit = '0'; digit <= '9'; digit++) digits += {digit, '\0'};
  for (size_t at = data.find(digits); at != std::string_view::npos; at = data.find(digits, at + 1)) {
    if (std::optional<Tokens> tokens = tokens_around(data, at, alignment)) return tokens;
  }
  return std::nullopt;
}

/// The names after a count at `start`, still as token numbers; empty unless the markers confirm them.
std::vector<std::string_view> names_after(std::string_view data, size_t start, size_t alignment) {
  const uint32_t count = record_at<uint32_t>(data, start).value_or(0);
  if (count <= names_per_marker || count > max_symbols) return {};
  const size_t first = start + alignment;
  std::vector<std::string_view> names;
  std::vector<uint32_t> markers;
  size_t at = first;
  while (names.size() < count) {
    if (at + 2 > data.size()) return {};
    if (names.size() % names_per_marker == 0) markers.push_back(at - first);
    size_t length = static_cast<uint8_t>(data[at++]);
    if (length >= 0x80) length = (length & 0x7f) | static_cast<size_t>(static_cast<uint8_t>(data[at++])) << 7;
    if (length == 0) return {};
    names.push_back(data.substr(at, length));
    at += length;
  }
  at = aligned(at, alignment);
  if (at > data.size() || !data.substr(at).starts_with(bytes_of(markers))) return {};
  return names;
}

/// Empty unless `count` offsets at `start` and the base after them give sorted kernel addresses.
std::vector<uint64_t> addresses_at(std::string_view data, size_t start, size_t count) {
  const uint64_t base = record_at<uint64_t>(data, start + aligned(count * sizeof(int32_t), wide_alignment)).value_or(0);
  if (start > data.size() || base < lowest_kernel_address) return {};
  std::vector<int32_t> offsets(count);
  std::memcpy(offsets.data(), data.data() + start, count * sizeof(int32_t));
  // Where per-CPU symbols are absolute, they take the positive numbers and all others count down from -1.
  const bool has_absolutes = offsets.back() < 0;
  std::vector<uint64_t> addresses;
  addresses.reserve(count);
  for (const int64_t offset : offsets) {
    if (has_absolutes) {
      addresses.push_back(offset >= 0 ? offset : base - 1 - offset);
    } else {
      addresses.push_back(base + offset);
    }
  }
  if (!std::is_sorted(addresses.begin(), addresses.end())) return {};
  return addresses;
}

/// Empty unless `count` offsets at `start`, each from its own place, give sorted kernel addresses.
std::vector<uint64_t> relative_addresses_at(std::string_view data, uint64_t data_address, size_t start, size_t count) {
  std::vector<uint64_t> addresses;
  for (size_t at = start; addresses.size() < count; at += sizeof(int32_t)) {
    const std::optional<int32_t> offset = record_at<int32_t>(data, at);
    if (!offset) return {};
    addresses.push_back(data_address + at + *offset);
  }
  if (addresses.back() < lowest_kernel_address || !std::is_sorted(addresses.begin(), addresses.end())) return {};
  return addresses;
}

std::vector<KernelSymbol> decode_tables(std::string_view data, uint64_t data_address, size_t alignment) {
  const std::optional<Tokens> tokens = find_tokens(data, alignment);
  if (!tokens) return {};
  std::vector<std::string_view> names;
  size_t count_offset = aligned(tokens->start, alignment);
  while (names.empty() && count_offset > 0) {
    count_offset -= alignment;
    names = names_after(data.substr(0, tokens->start), count_offset, alignment);
  }
  if (names.empty()) return {};

  std::vector<uint64_t> addresses;
  if (alignment == narrow_alignment) {
    addresses = relative_addresses_at(data, data_address, tokens->end_of_index, names.size());
  } else {
    addresses = addresses_at(data, tokens->end_of_index, names.size());
    const size_t size = aligned(names.size() * sizeof(int32_t), alignment) + sizeof(uint64_t);
    if (addresses.empty() && count_offset >= size) addresses = addresses_at(data, count_offset - size, names.size());
  }

  std::vector<KernelSymbol> symbols;
  symbols.reserve(addresses.size());
  for (size_t i = 0; i < addresses.size(); i++) {
    std::string text;
    for (const char token : names[i]) text += tokens->texts[static_cast<uint8_t>(token)];
    if (text.size() > 1) symbols.push_back({addresses[i], text[0], text.substr(1)});
  }
  return symbols;
}

}  // namespace

std::vector<KernelSymbol> decode_kallsyms(std::string_view data, uint64_t address) {
  std::vector<KernelSymbol> symbols = decode_tables(data, address, wide_alignment);
  return symbols.empty() ? decode_tables(data, address, narrow_alignment) : symbols;
}

std::vector<KernelSymbol> parse_kallsyms_text(std::string_view text) {
  std::vector<KernelSymbol> symbols;
  for (const std::string& line : split(text, "\n")) {
    const std::vector<std::string> words = split(line, " \t");
    uint64_t address = 0;
    if (words.size() != 3 || std::from_chars(line.data(), line.data() + line.size(), address, 16).ec != std::errc())
      continue;
    symbols.push_back({address, words[1][0], words[2]});
  }
  return symbols;
}

}  // namespace spile::target
