#include "driver/flame_output.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "base/diagnostics.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "report/flame_graph.hpp"

namespace spile::driver {

int run_to_flame_graph(RunRequest request, const std::string& svg_path, const std::string& title) {
  // Better now than after an hour of profiling.
  if (access((file_exists(svg_path) ? svg_path : directory_name(svg_path)).c_str(), W_OK) != 0) {
    throw system_error(fmt::format("cannot write '{}'", svg_path),
                       "give --flamegraph a file in a folder that you can write");
  }
  const TemporaryDirectory scratch;
  const bool keeps_output = request.output_file.has_value();
  const std::string output_path = keeps_output ? expand_time(*request.output_file) : scratch.path() + "/output";
  request.output_file = replace_all(output_path, "%", "%%");
  const std::string earlier_stamp = file_stamp(output_path);
  int status = 1;
  try {
    status = run_module(request);
  } catch (const Error&) {
    if (!keeps_output) write_all(STDOUT_FILENO, try_read_file(output_path).value_or(""));
    throw;
  }
  // The script did not start, and what is in the file is an earlier run's.
  if (status != 0 && file_stamp(output_path) == earlier_stamp) return status;

  const std::string output = try_read_file(output_path).value_or("");
  report::FlameGraph graph;
  std::string other_lines;
  for (std::string_view rest = output; !rest.empty();) {
    const std::string_view line = take_line(rest);
    if (!graph.add_line(line)) other_lines += line;
  }
  const auto show = [&](const std::string& text) { return keeps_output || write_all(STDOUT_FILENO, text); };
  try {
    if (graph.is_empty()) {
      throw Error("no-stacks", fmt::format("'{}' was not written: the script printed no folded stacks", svg_path),
                  "print lines such as 'main;parse;read 12', as 'stap --example profile' does");
    }
    write_file(svg_path, graph.to_svg(title));
  } catch (const Error&) {
    show(output);
    throw;
  }
  return show(other_lines) ? status : 1;
}

}  // namespace spile::driver
