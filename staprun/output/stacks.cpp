#include "staprun/output/stacks.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "abi/stack_records.h"
#include "elf/flat_table.hpp"

namespace spile::staprun {
namespace {

constexpr std::string_view unknown_frame = "[unknown]";
constexpr std::string_view deeper_frames = "[truncated]";

Error bad_record() {
  return {"bad-record", "the script's output holds a stack that staprun cannot read",
          "build the script again with the stap that came with this staprun"};
}

uint64_t take_number(std::string_view& rest) {
  const std::optional<uint64_t> number = target::record_at<uint64_t>(rest, 0);
  if (!number) throw bad_record();
  rest.remove_prefix(sizeof *number);
  return *number;
}

std::string take_text(std::string_view& rest) {
  const size_t length = rest.find('\0');
  if (length == std::string_view::npos) throw bad_record();
  std::string text(rest.substr(0, length));
  rest.remove_prefix(length + 1);
  return text;
}

}  // namespace

std::string CountedStack::folded() const {
  std::string line;
  for (const std::string_view name : names) {
    if (!line.empty()) line += ';';
    for (const unsigned char byte : name) {
      const bool is_control = byte < ' ' || byte == '\x7f';
      line += is_control || byte == ';' ? fmt::format("\\x{:02x}", byte) : std::string(1, static_cast<char>(byte));
    }
  }
  return fmt::format("{} {}\n", line, count);
}

std::string_view StackReader::intern(std::string name) {
  return name.empty() ? unknown_frame : *names_.insert(std::move(name)).first;
}

void StackReader::add(std::string_view record) {
  const uint64_t count = take_number(record);
  const std::string label = take_text(record);
  std::vector<std::string_view> names;
  uint64_t file = 0;
  while (!record.empty()) {
    const char kind = record.front();
    record.remove_prefix(1);
    switch (kind) {
      case STP_ENTRY_NAME: names.push_back(intern(take_text(record))); break;
      case STP_ENTRY_OFFSET: names.push_back(intern(functions_->name_at(file, take_number(record)))); break;
      case STP_ENTRY_UNKNOWN: names.push_back(unknown_frame); break;
      case STP_ENTRY_CUT: names.push_back(deeper_frames); break;
      case STP_ENTRY_UNIT: take_text(record); break;
      case STP_ENTRY_FILE:
        file = take_number(record);
        functions_->look_for(file, take_text(record), identify_);
        break;
      default: throw bad_record();
    }
  }
  if (!label.empty() || names.empty()) names.push_back(intern(label));
  std::ranges::reverse(names);
  int64_t& sum = counts_[names];
  sum = static_cast<int64_t>(static_cast<uint64_t>(sum) + count);
}

void StackReader::flush(const std::function<void(const CountedStack&)>& visit) {
  std::vector<CountedStack> stacks;
  while (!counts_.empty()) {
    auto entry = counts_.extract(counts_.begin());
    stacks.push_back({std::move(entry.key()), entry.mapped()});
  }
  std::ranges::stable_sort(stacks, std::greater(), &CountedStack::count);
  std::ranges::for_each(stacks, visit);
  names_.clear();
}

}  // namespace spile::staprun
