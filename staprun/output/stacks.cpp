#include "staprun/output/stacks.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "abi/stack_records.h"
#include "base/message_record.hpp"
#include "base/text.hpp"
#include "elf/flat_table.hpp"

namespace spile::staprun {
namespace {

constexpr std::string_view unknown_frame = "[unknown]";
constexpr const char* deeper_frames = "[truncated]";
constexpr const char* generated_image = "[jit]";
constexpr const char* kernel_image = "[kernel.kallsyms]";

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

Frame take_python_frame(std::string_view& rest) {
  const auto line = static_cast<uint32_t>(take_number(rest));
  const std::string function = take_text(rest);
  const std::string file = take_text(rest);
  return function.empty() ? Frame() : Frame::of_python(function, file, line);
}

}  // namespace

std::string escape_controls(std::string_view text, std::string_view others) {
  // U+0080 to U+009F are controls too.
  const auto starts_c1 = [&](size_t at) {
    return at + 1 < text.size() && text[at] == '\xc2' && (text[at + 1] & 0xe0) == 0x80;
  };
  std::string escaped;
  for (size_t i = 0; i < text.size(); i++) {
    const auto byte = static_cast<unsigned char>(text[i]);
    const bool is_control = byte < ' ' || byte == '\x7f' || starts_c1(i) || (i > 0 && starts_c1(i - 1));
    if (is_control || contains(others, text.substr(i, 1))) {
      escaped += fmt::format("\\x{:02x}", byte);
    } else {
      escaped += text[i];
    }
  }
  return escaped;
}

std::string CountedStack::folded() const {
  std::string line;
  for (const std::string_view name : names) {
    if (!line.empty()) line += ';';
    line += escape_controls(name, ";");
  }
  return fmt::format("{} {}\n", line, count);
}

std::string CountedStack::record() const {
  std::vector<std::string> frames;
  for (size_t i = label.empty() ? 0 : 1; i < names.size(); i++) frames.push_back(escape_controls(names[i], ";"));
  return stack_record(label, join(frames, ";"), unit.empty() ? "samples" : unit, count);
}

const Frame* StackSums::intern(Frame frame) {
  if (frame.name.empty()) frame.name = unknown_frame;
  return &*frames_.insert(std::move(frame)).first;
}

void StackSums::add(std::string label, std::string unit, const Frames& frames, int64_t count) {
  const std::string_view kept_label = *texts_.insert(std::move(label)).first;
  const std::string_view kept_unit = *texts_.insert(std::move(unit)).first;
  std::vector<std::string_view> names;
  for (const Frame* frame : frames) names.emplace_back(frame->name);
  if (!kept_label.empty()) names.push_back(kept_label);
  if (names.empty()) names.push_back(unknown_frame);
  std::ranges::reverse(names);
  int64_t& sum = stacks_[{std::move(names), kept_label, kept_unit}][frames];
  sum = wrapping_sum(sum, count);
}

void StackSums::flush(const std::function<void(const CountedStack&)>& visit) {
  std::vector<CountedStack> stacks;
  while (!stacks_.empty()) {
    auto entry = stacks_.extract(stacks_.begin());
    auto& [names, label, unit] = entry.key();
    int64_t count = 0;
    for (const auto& part : entry.mapped()) count = wrapping_sum(count, part.second);
    stacks.push_back({std::move(names), count, label, unit, std::move(entry.mapped())});
  }
  std::ranges::stable_sort(stacks, std::greater(), &CountedStack::count);
  std::ranges::for_each(stacks, visit);
  frames_.clear();
  texts_.clear();
}

const Frames& StackReader::frames_at(uint64_t file, uint64_t offset) {
  Frames& frames = known_frames_[{file, offset}];
  if (!frames.empty()) return frames;
  if (std::optional<std::string> name = generated_->name_at(file, offset)) {
    frames.push_back(sums_.intern({std::move(*name), wants_places_ ? generated_image : ""}));
  } else {
    for (Frame& frame : functions_->frames_at(file, offset, identify_, wants_places_))
      frames.push_back(sums_.intern(std::move(frame)));
  }
  return frames;
}

void StackReader::add(std::string_view record) {
  const auto count = static_cast<int64_t>(take_number(record));
  std::string label = take_text(record);
  std::string unit;
  Frames frames;
  uint64_t file = 0;
  while (!record.empty()) {
    const char kind = record.front();
    record.remove_prefix(1);
    switch (kind) {
      case STP_ENTRY_NAME:
        frames.push_back(sums_.intern({take_text(record), wants_places_ ? kernel_image : ""}));
        break;
      case STP_ENTRY_OFFSET: std::ranges::copy(frames_at(file, take_number(record)), std::back_inserter(frames)); break;
      case STP_ENTRY_SOURCE: frames.push_back(sums_.intern(take_python_frame(record))); break;
      case STP_ENTRY_UNKNOWN: frames.push_back(sums_.intern({})); break;
      case STP_ENTRY_CUT: frames.push_back(sums_.intern({deeper_frames})); break;
      case STP_ENTRY_UNIT: unit = take_text(record); break;
      case STP_ENTRY_FILE:
        file = take_number(record);
        functions_->look_for(file, take_text(record), identify_);
        break;
      default: throw bad_record();
    }
  }
  if (unit == "samples") unit.clear();
  sums_.add(std::move(label), std::move(unit), frames, count);
}

void StackReader::flush(const std::function<void(const CountedStack&)>& visit) {
  known_frames_.clear();
  sums_.flush(visit);
}

}  // namespace spile::staprun
