#include "staprun/output/sink.hpp"

#include <unistd.h>

#include "staprun/output/relayed_stacks.hpp"
#include "staprun/output/stacks.hpp"

namespace spile::staprun {

RotatingOutput OutputPlan::open() const {
  return file ? RotatingOutput(*file, rotation, earlier) : RotatingOutput(OutputStream(descriptor, name));
}

void OutputPlan::keep_standard_output_for_json() {
  if (format != Format::json || file || descriptor != STDOUT_FILENO) return;
  descriptor = duplicate(STDOUT_FILENO).release();
  dup2(STDERR_FILENO, STDOUT_FILENO);
}

void Sink::write_stack(const CountedStack& stack) {
  const std::string line = stack.folded();
  if (line.size() > room()) switch_file();
  write(line);
}

std::unique_ptr<Sink> open_sink(const OutputPlan& plan) {
  if (plan.format == Format::json) return open_json_sink(plan);
  if (plan.format == Format::ctf) return open_ctf_sink(plan);
  if (plan.relays_stacks) return open_stack_relay(plan);
  return plan.profiles.any() ? open_profile_sink(plan) : std::make_unique<TextSink>(plan.open());
}

}  // namespace spile::staprun
