#include "staprun/output/relayed_stacks.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "staprun/output/stacks.hpp"

namespace spile::staprun {
namespace {

using namespace std::string_view_literals;

/// No string of a script or of a traced program holds a NUL.
constexpr std::string_view mark = "\0spile-stack"sv;
/// It follows a line's number. As a field of its own it would put other releases out of step.
constexpr std::string_view inlined_mark = "i";

void add_field(std::string& line, std::string_view text) {
  line += '\t';
  line += escape_controls(text, "\\");
}

/// Empty if there are no more.
std::string take_field(std::string_view& rest) {
  constexpr size_t escape_length = 4;
  if (rest.empty()) return {};
  std::string_view field = rest.substr(1, rest.find('\t', 1) - 1);
  rest.remove_prefix(1 + field.size());
  std::string text;
  while (!field.empty()) {
    const bool is_escape = field.front() == '\\' && field.size() >= escape_length;
    text +=
        is_escape ? static_cast<char>(parse_integer("0" + std::string(field.substr(1, 3))).value_or('?')) : field[0];
    field.remove_prefix(is_escape ? escape_length : 1);
  }
  return text;
}

int64_t take_number(std::string_view& rest) {
  return parse_decimal(take_field(rest)).value_or(0);
}

Frame take_frame(std::string_view& rest) {
  Frame frame{take_field(rest), take_field(rest), take_field(rest), take_field(rest),
              static_cast<uint64_t>(take_number(rest))};
  std::string line = take_field(rest);
  frame.is_inlined = line.ends_with(inlined_mark);
  if (frame.is_inlined) line.pop_back();
  frame.line = static_cast<uint32_t>(parse_decimal(line).value_or(0));
  return frame;
}

class StackRelay : public TextSink {
 public:
  using TextSink::TextSink;

  void write_stack(const CountedStack& stack) override {
    std::string lines;
    for (const auto& [frames, count] : stack.parts) {
      lines += mark;
      add_field(lines, std::to_string(count));
      add_field(lines, stack.label);
      add_field(lines, stack.unit);
      for (const Frame* frame : frames) {
        for (const std::string* text : {&frame->name, &frame->image, &frame->build_id, &frame->source})
          add_field(lines, *text);
        lines += fmt::format("\t{}\t{}{}", frame->offset, frame->line, frame->is_inlined ? inlined_mark : "");
      }
      lines += '\n';
    }
    write(lines.append(mark).append("\n"));
  }
};

class RelayedStacks : public Sink {
 public:
  RelayedStacks(std::unique_ptr<Sink> sink, bool has_host_numbers)
      : sink_(std::move(sink)), has_host_numbers_(has_host_numbers) {}

  void start() override { sink_->start(); }
  void watch(int descriptor, const std::function<bool()>& on_ready) override { sink_->watch(descriptor, on_ready); }
  void switch_file() override { sink_->switch_file(); }

  void write(std::string_view bytes) override {
    unfinished_line_ += bytes;
    if (contains(bytes, "\n")) take(unfinished_line_.rfind('\n') + 1);
  }

  void finish() override {
    take(unfinished_line_.size());
    write_stacks();
    sink_->finish();
  }

 private:
  void take(size_t length) {
    std::string text;
    for (std::string_view rest(unfinished_line_.data(), length); !rest.empty();) {
      const std::string_view line = take_line(rest);
      const size_t start = line.find(mark);
      if (start == std::string_view::npos) {
        text += line;
        continue;
      }
      std::string_view before = line.substr(0, start);
      const std::string_view host = before.substr(0, has_host_numbers_ ? before.find(' ') + 1 : 0);
      if (before.size() > host.size()) text += before;
      sink_->write(std::exchange(text, {}));
      // A line that a lost connection cut short could pass for a shorter stack.
      if (line.ends_with('\n')) read_stack(host, line.substr(0, line.size() - 1).substr(start + mark.size()));
    }
    unfinished_line_.erase(0, length);
    sink_->write(text);
  }

  void read_stack(std::string_view host, std::string_view fields) {
    if (fields.empty()) {
      write_stacks();
      return;
    }
    const int64_t count = take_number(fields);
    std::string label = std::string(host) + take_field(fields);
    std::string unit = take_field(fields);
    Frames frames;
    while (!fields.empty()) frames.push_back(sums_.intern(take_frame(fields)));
    sums_.add(std::move(label), std::move(unit), frames, count);
  }

  void write_stacks() {
    sums_.flush([this](const CountedStack& stack) { sink_->write_stack(stack); });
  }

  std::unique_ptr<Sink> sink_;
  bool has_host_numbers_;
  std::string unfinished_line_;
  StackSums sums_;
};

}  // namespace

std::unique_ptr<Sink> open_stack_relay(const OutputPlan& plan) {
  return std::make_unique<StackRelay>(plan.open());
}

std::unique_ptr<Sink> with_relayed_stacks(std::unique_ptr<Sink> sink, bool has_host_numbers) {
  return std::make_unique<RelayedStacks>(std::move(sink), has_host_numbers);
}

}  // namespace spile::staprun
