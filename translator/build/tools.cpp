#include "build/tools.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "base/hash.hpp"
#include "base/text.hpp"

namespace spile::build {

RuntimeSources::RuntimeSources(const Job& job, const std::string& platform) {
  const std::string& directory = job.runtime_directory;
  const std::string processor = fmt::format("arch/{}", job.architecture->name);
  for (const std::string& folder : std::vector<std::string>{"abi", processor, "core", "stacks", platform}) {
    const std::string root = fmt::format("{}/{}/", directory, folder);
    for (const std::string& path : list_files_below(root)) {
      if (folder == processor && path.starts_with("kernel/") && platform != "linux") continue;
      if (path.ends_with(".c") || path.ends_with(".h") || path.ends_with(".txt"))
        files_[fmt::format("{}/{}", folder, path)] = read_file(root + path);
    }
  }
  if (!files_.contains("abi/services.h")) {
    throw Error("no-runtime", fmt::format("'{}' does not hold Spile's runtime", directory),
                "reinstall Spile, or give -R its runtime folder");
  }
  std::vector<std::string_view> parts;
  for (const auto& [path, text] : files_) parts.insert(parts.end(), {path, text});
  digest_ = spile::digest(parts);
}

std::vector<std::string> RuntimeSources::stems() const {
  std::vector<std::string> stems;
  for (const auto& [path, text] : files_) {
    if (path.ends_with(".c")) stems.push_back(path.substr(0, path.size() - 2));
  }
  return stems;
}

void RuntimeSources::copy_to(const std::string& directory) const {
  for (const auto& [path, text] : files_) {
    const std::string copy = fmt::format("{}/{}", directory, path);
    make_directories(directory_name(copy));
    write_file(copy, text);
  }
}

void lay_out_work(const Job& job) {
  write_file(job.work_directory + "/stap-script.c", job.script);
  if (!job.embedded.empty()) write_file(job.work_directory + "/stap-embedded.c", job.embedded);
  const std::string link = job.work_directory + "/runtime";
  if (symlink(real_path(job.runtime_directory).c_str(), link.c_str()) != 0) throw system_error("cannot create " + link);
}

Error build_failure(const std::string& what, const std::string& output, const Job& job) {
  std::vector<std::string> lines = split(output, "\n");
  std::erase_if(lines, [](const std::string& line) {
    return line.starts_with("make") && contains(line, "***") && contains(line, "Error");
  });
  std::string hint = "-k keeps the build folder, and -vv shows the commands";
  if (!job.embedded.empty()) hint = "correct the embedded C; -p3 shows it with all that surrounds it";
  if (contains(output, "frame-larger-than")) hint = "a handler or function needs too much kernel stack: split it up";
  if (contains(output, "not found"))
    hint = "install the missing tool; a kernel's headers name the compiler that they need";
  if (contains(output, "No space left"))
    hint = fmt::format("free some space in {}, or set TMPDIR", directory_name(job.work_directory));
  return {"build-failed", fmt::format("{}:\n{}\n", what, join(lines, "\n")), hint};
}

std::string compiler_environment() {
  std::string text;
  for (const char* name : {"ARCH", "CROSS_COMPILE", "LLVM", "CFLAGS_MODULE", "EXTRA_CFLAGS", "CPATH", "C_INCLUDE_PATH"})
    text += environment_variable(name) + "\n";
  return text;
}

Outcome run_tool(Command command, const Job& job, const std::function<void(std::string_view)>& on_output) {
  command.unset_variables = {"MAKEFLAGS",      "MAKELEVEL",   "MFLAGS",    "GNUMAKEFLAGS", "KBUILD_OUTPUT",
                             "KBUILD_VERBOSE", "KCFLAGS",     "KCPPFLAGS", "LC_ALL",       "LANG",
                             "LANGUAGE",       "LC_MESSAGES", "LC_CTYPE"};
  // A compiler that is killed leaves its temporary files behind.
  command.variables = {{"TMPDIR", job.work_directory}};
  job.log("Running " + join(command.words, " "));
  Outcome outcome = run_captured(std::move(command), on_output);
  if (!outcome.output.empty()) job.log(outcome.output);
  return outcome;
}

}  // namespace spile::build
