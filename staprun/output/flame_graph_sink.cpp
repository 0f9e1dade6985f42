// --flamegraph: draws a script's stacks, and the folded ones among its lines. A file gets every line, and a stream the
// others.
#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "base/text.hpp"
#include "staprun/output/flame_graph.hpp"
#include "staprun/output/sink.hpp"
#include "staprun/output/stacks.hpp"

namespace spile::staprun {
namespace {

class FlameGraphSink : public TextSink {
 public:
  explicit FlameGraphSink(const OutputPlan& plan)
      : TextSink(plan.open()),
        path_(plan.flame_graph.value_or("")),
        title_(plan.title),
        keeps_all_(plan.file || plan.takes_bulk) {
    check_can_write(path_, "give --flamegraph a file in a folder that you can write");
  }

  void start() override {
    has_started_ = true;
    TextSink::start();
  }

  void write(std::string_view bytes) override {
    unfinished_line_ += bytes;
    if (contains(bytes, "\n")) take(unfinished_line_.rfind('\n') + 1);
    if (keeps_all_) TextSink::write(bytes);
  }

  void write_stack(const CountedStack& stack) override {
    const bool is_drawn = stack.count >= 0 && graph_.add(stack.names, stack.count);
    if (is_drawn && !keeps_all_) {
      drawn_lines_ += stack.folded();
    } else {
      TextSink::write(stack.folded());
    }
  }

  void finish() override {
    if (!has_started_) return;
    take(unfinished_line_.size());
    if (graph_.is_empty()) {
      throw Error("no-stacks", fmt::format("'{}' was not written: the script printed no folded stacks", path_),
                  "print lines such as 'main;parse;read 12', as 'stap --example profile' does");
    }
    try {
      write_file(path_, graph_.to_svg(title_));
    } catch (const Error&) {
      TextSink::write(drawn_lines_);
      throw;
    }
  }

 private:
  void take(size_t length) {
    std::string others;
    for (std::string_view rest(unfinished_line_.data(), length); !rest.empty();) {
      const std::string_view line = take_line(rest);
      std::string& kind = graph_.add_line(line) ? drawn_lines_ : others;
      if (!keeps_all_) kind += line;
    }
    unfinished_line_.erase(0, length);
    TextSink::write(others);
  }

  std::string path_, title_;
  bool keeps_all_;
  bool has_started_ = false;
  FlameGraph graph_;
  std::string unfinished_line_;
  std::string drawn_lines_;  ///< They are printed after all if the graph cannot be written.
};

}  // namespace

std::unique_ptr<Sink> open_flame_graph_sink(const OutputPlan& plan) {
  return std::make_unique<FlameGraphSink>(plan);
}

}  // namespace spile::staprun
