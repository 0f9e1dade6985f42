#include "probes/process_site.hpp"

#include <elf.h>
#include <fmt/core.h>

#include <algorithm>

#include "elf/dynamic_linking.hpp"
#include "probes/partial_failures.hpp"

namespace spile::probes {

int64_t pid_of(const Request& request) {
  const std::optional<int64_t> pid = request.number("process");
  if (pid && (*pid < 1 || *pid > INT32_MAX))
    throw Error("no-such-process", fmt::format("{} is not a process ID", *pid), "give a positive number");
  return pid.value_or(0);
}

std::vector<ProgramPath> programs_of(const Request& request, Targets& targets) {
  if (const std::optional<std::string> path = request.text("process"))
    return targets.images().finder().find_programs(*path);
  if (const int64_t pid = pid_of(request)) return {targets.images().finder().program_of_process(pid)};
  return {targets.images().finder().target_program()};
}

std::vector<ProbedFile> files_of(const Request& request, Targets& targets) {
  Images& images = targets.images();
  const int64_t pid = pid_of(request);
  const std::vector<ProgramPath> paths = programs_of(request, targets);
  const std::optional<std::string> library = request.text("library");
  std::vector<ProbedFile> files;
  PartialFailures failures;
  for (const ProgramPath& path : paths) {
    const std::string point = fmt::format("process({})", pid == 0 ? c_quote(path.there) : std::to_string(pid));
    try {
      Program& program = images.program(path);
      if (!library) {
        files.push_back({&program, "", pid, point});
        continue;
      }
      const bool names_process = pid == 0 && !target::is_shared_library(program.file());
      for (const ProgramPath& found :
           images.finder().find_libraries(program, pid == 0 ? targets.settings().pid : pid, *library)) {
        ProbedFile file{&images.program(found), names_process ? path.there : "", pid,
                        fmt::format("{}.library({})", point, c_quote(found.there))};
        // Containers' programs at one path are all one to the runtime, and may share the library.
        const auto is_same = [&](const ProbedFile& other) {
          return other.file == file.file && other.point == file.point;
        };
        if (std::ranges::none_of(files, is_same)) files.push_back(std::move(file));
      }
    } catch (const Error& error) {
      failures.add(error);
    }
  }
  failures.settle(paths.size(), request, targets.diagnostics());
  return files;
}

ir::Site uprobe_site(const ProbedFile& probed, uint64_t address, const std::string& point, bool may_be_refused) {
  const std::optional<uint64_t> offset = probed.file->file().file_offset_of(address);
  if (!offset) throw probed.file->file().damaged(fmt::format("{} lies outside its code", point));
  ir::UprobeSite details{.anchor = probed.file->anchor(),
                         .address = address,
                         .file_offset = *offset,
                         .pid = probed.pid,
                         .may_be_refused = may_be_refused};
  if (!probed.process.empty()) details.process = probed.process;
  return {std::move(details), probed.point + "." + point};
}

uint64_t load_bias(const Program& program, int64_t pid) {
  const target::Segment* first = program.file().segment(PT_LOAD);
  for (const Mapping& mapping : pid == 0 ? std::vector<Mapping>() : mappings_of(pid)) {
    if ((mapping.link.empty() ? program.path().root + mapping.path : mapping.link) == program.path().here)
      return mapping.start - mapping.file_offset - (first->address - first->file_offset);
  }
  throw Error(
      "not-loaded",
      fmt::format("{} is position-independent, so its variables have no address until it runs", program.description()),
      "start it first and use -x PID, or link it with -no-pie");
}

}  // namespace spile::probes
