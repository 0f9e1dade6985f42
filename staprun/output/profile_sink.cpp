// --flamegraph and --pprof: they take a script's stacks, and the folded ones among its lines. A file gets every line,
// and a stream the others.
#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "base/diagnostics.hpp"
#include "base/text.hpp"
#include "staprun/output/flame_graph.hpp"
#include "staprun/output/pprof.hpp"
#include "staprun/output/sink.hpp"

namespace spile::staprun {
namespace {

struct FoldedLine {
  std::vector<std::string> names;
  int64_t count = 0;
};

/// Reads "outer;inner;leaf COUNT".
std::optional<FoldedLine> parse_folded(std::string_view line) {
  line = trim(line);
  const size_t space = line.rfind(' ');
  // Prose has a space after its semicolons.
  if (space == std::string_view::npos || contains(line, "; ")) return std::nullopt;
  FoldedLine folded{split(trim(line.substr(0, space)), ";")};
  const auto [end, problem] = std::from_chars(line.data() + space + 1, line.data() + line.size(), folded.count);
  const bool is_whole = problem == std::errc() && end == line.data() + line.size();
  return is_whole && folded.count >= 0 && !folded.names.empty() ? std::optional(std::move(folded)) : std::nullopt;
}

class ProfileSink : public TextSink {
 public:
  explicit ProfileSink(const OutputPlan& plan)
      : TextSink(plan.open()), files_(plan.profiles), title_(plan.title), keeps_all_(plan.file || plan.takes_bulk) {
    for (const auto& [option, path] : files_.named())
      check_can_write(path, fmt::format("give {} a file in a folder that you can write", option));
  }

  void start() override {
    if (!start_) start_ = std::chrono::system_clock::now();
    TextSink::start();
  }

  void write(std::string_view bytes) override {
    unfinished_line_ += bytes;
    if (contains(bytes, "\n")) take_lines(unfinished_line_.rfind('\n') + 1);
    if (keeps_all_) TextSink::write(bytes);
  }

  void write_stack(const CountedStack& stack) override {
    if (take(stack) && !keeps_all_) {
      taken_lines_ += stack.folded();
    } else {
      TextSink::write(stack.folded());
    }
  }

  void finish() override {
    if (!start_) return;
    take_lines(unfinished_line_.size());
    for (const auto& [name, count] : lone_names_) {
      if (outermost_names_.contains(name)) take(FoldedLine{{name}, count});
    }
    try {
      write_files(*start_);
    } catch (const Error&) {
      TextSink::write(taken_lines_);
      throw;
    }
  }

 private:
  /// Returns whether each file has it.
  bool take(const CountedStack& stack) {
    if (files_.pprof) pprof_.add(stack);
    return !files_.flame_graph || (stack.count >= 0 && graph_.add(stack.names, stack.count, stack.unit));
  }

  bool take(const FoldedLine& line) {
    StackSums sums;
    Frames frames;
    for (const std::string& name : line.names) frames.push_back(sums.intern({name}));
    std::ranges::reverse(frames);
    sums.add("", "", frames, line.count);
    bool is_taken = false;
    sums.flush([&](const CountedStack& stack) { is_taken = take(stack); });
    return is_taken;
  }

  /// "main 3" and "pid 4242" look alike. Both are printed, and a name counts if it turns out to start other stacks.
  bool take_if_stack(std::string_view text) {
    const std::optional<FoldedLine> line = parse_folded(text);
    if (!line) return false;
    const std::string& outermost = line->names.front();
    if (line->names.size() == 1) {
      lone_names_[outermost] = wrapping_sum(lone_names_[outermost], line->count);
      return false;
    }
    outermost_names_.insert(outermost);
    return take(*line);
  }

  void take_lines(size_t length) {
    std::string others;
    for (std::string_view rest(unfinished_line_.data(), length); !rest.empty();) {
      const std::string_view line = take_line(rest);
      std::string& kind = take_if_stack(line) ? taken_lines_ : others;
      if (!keeps_all_) kind += line;
    }
    unfinished_line_.erase(0, length);
    TextSink::write(others);
  }

  static Error no_stacks(const std::string& path) {
    return {"no-stacks", fmt::format("'{}' was not written: the script printed no folded stacks", path),
            "print lines such as 'main;parse;read 12', as 'stap --example profile' does"};
  }

  void write_files(std::chrono::system_clock::time_point start) {
    if (files_.pprof) {
      if (pprof_.is_empty()) throw no_stacks(*files_.pprof);
      write_file(*files_.pprof, pprof_.encode(title_, start, std::chrono::system_clock::now() - start));
    }
    if (files_.flame_graph) {
      if (graph_.is_empty()) throw no_stacks(*files_.flame_graph);
      write_file(*files_.flame_graph, graph_.to_svg(title_));
    }
  }

  ProfileFiles files_;
  std::string title_;
  bool keeps_all_;
  std::optional<std::chrono::system_clock::time_point> start_;
  FlameGraph graph_;
  Pprof pprof_;
  std::string unfinished_line_;
  std::string taken_lines_;  ///< They are printed after all if a file cannot be written.
  std::map<std::string, int64_t> lone_names_;
  std::set<std::string> outermost_names_;
};

}  // namespace

std::unique_ptr<Sink> open_profile_sink(const OutputPlan& plan) {
  return std::make_unique<ProfileSink>(plan);
}

}  // namespace spile::staprun
