// What happens to a process: its start and end, its threads, its system calls and its single steps.
#include <fmt/core.h>

#include <set>

#include "abi/sites.h"
#include "probes/families.hpp"
#include "probes/process_site.hpp"
#include "target/machine_code.hpp"

namespace spile::probes {
namespace {

using debuginfo::Variable;

constexpr int syscall_argument_count = 6;

std::vector<Variable> variables_of(stp_process_event event) {
  std::vector<std::string> names;
  if (event == STP_PROCESS_SYSCALL || event == STP_PROCESS_SYSCALL_RETURN) names.emplace_back("syscall");
  if (event == STP_PROCESS_SYSCALL_RETURN) names.emplace_back("return");
  for (int i = 1; event == STP_PROCESS_SYSCALL && i <= syscall_argument_count; i++)
    names.push_back(fmt::format("arg{}", i));
  std::vector<Variable> variables;
  for (const std::string& name : names) {
    // The runtime gives the handler a copy, so writing to one would change nothing.
    const auto locate = [word = static_cast<int>(variables.size())] {
      return debuginfo::Place(ir::Space::user, debuginfo::Piece::computed(ir::read_argument(word)));
    };
    variables.push_back({.name = name, .type = debuginfo::integer_type(debuginfo::word_bytes, true), .locate = locate});
  }
  return variables;
}

class EventProbe : public ImageProbe {
 public:
  EventProbe(ir::Site site, stp_process_event event, std::optional<ProgramPath> program, Images& images)
      : ImageProbe(std::move(site)), event_(event), program_(std::move(program)), images_(images) {}

  debuginfo::ObjectPtr variable(const std::string& name) const override {
    return variable_among(variables_of(event_), name, site());
  }
  std::vector<std::string> list_variables() const override { return describe(variables_of(event_)); }
  Image& image() const override {
    if (program_) return images_.program(*program_);
    return images_.kernel();
  }

 private:
  stp_process_event event_;
  std::optional<ProgramPath> program_;
  Images& images_;
};

void require_stepping(const Request& request, const target::Architecture& architecture) {
  if (const std::optional<std::string_view> obstacle = target::instruction_set_of(architecture).stepping_obstacle()) {
    throw Error("kernel-lacks",
                fmt::format("{} cannot be probed on {}: {}", request.point(), architecture.title, *obstacle),
                "probe each line with .statement(\"FUNCTION@*:*\"), or sample with timer.profile");
  }
}

DerivedProbes resolve(const Request& request, Targets& targets, stp_process_event event, const char* suffix) {
  if (event == STP_PROCESS_INSTRUCTION || event == STP_PROCESS_BLOCK)
    require_stepping(request, *targets.settings().architecture);
  const int64_t pid = pid_of(request);
  if (!request.text("process")) {
    return only<EventProbe>({ir::ProcessSite{event, std::nullopt, pid}, request.point()}, event, std::nullopt,
                            targets.images());
  }
  DerivedProbes probes;
  std::set<std::string> paths;
  for (const ProgramPath& program : programs_of(request, targets)) {
    // One site serves every container that has a program at this path.
    if (!paths.insert(program.there).second) continue;
    ir::Site named{ir::ProcessSite{event, program.there, pid},
                   fmt::format("process({}){}", c_quote(program.there), suffix)};
    probes.push_back(std::make_unique<EventProbe>(std::move(named), event, program, targets.images()));
  }
  return probes;
}

}  // namespace

void add_process_event_probes(PatternTree& tree) {
  static constexpr std::array<std::pair<const char*, stp_process_event>, 8> events = {{
      {".begin", STP_PROCESS_BEGIN},
      {".end", STP_PROCESS_END},
      {".thread.begin", STP_THREAD_BEGIN},
      {".thread.end", STP_THREAD_END},
      {".syscall", STP_PROCESS_SYSCALL},
      {".syscall.return", STP_PROCESS_SYSCALL_RETURN},
      {".insn", STP_PROCESS_INSTRUCTION},
      {".insn.block", STP_PROCESS_BLOCK},
  }};
  for (const std::string process : process_prefixes) {
    for (const auto& event : events) {
      tree.add(process + event.first, [event](const Request& request, Targets& targets) {
        return resolve(request, targets, event.second, event.first);
      });
    }
  }
}

}  // namespace spile::probes
