// A script for --runtime=user, built by the C compiler against an archive of the runtime.
#include <fmt/core.h>

#include "base/hash.hpp"
#include "base/text.hpp"
#include "build/tools.hpp"
#include "target/kernel_compiler.hpp"

namespace spile::build {
namespace {

std::vector<std::string> compiler_command(const Job& job) {
  const bool is_foreign = job.architecture != &target::own_architecture();
  std::vector<std::string> words{is_foreign ? target::tool_for(*job.architecture, "gcc") : "cc",
                                 "-std=gnu11",
                                 "-O2",
                                 "-D_GNU_SOURCE",
                                 "-fno-strict-aliasing",
                                 "-Werror=implicit-function-declaration"};
  for (const std::string& flag : split(environment_variable("STAP_USER_CFLAGS"), " \t")) words.push_back(flag);
  return words;
}

void compile(const std::vector<std::string>& arguments, const std::string& directory, const char* what,
             const Job& job) {
  Command command{compiler_command(job), directory};
  command.words.insert(command.words.end(), arguments.begin(), arguments.end());
  const Outcome outcome = run_tool(command, job);
  if (outcome.status != 0) throw build_failure(fmt::format("{} does not compile", what), outcome.output, job);
}

std::string build_runtime(const RuntimeSources& sources, const Job& job) {
  job.progress("Building the runtime for --runtime=user, once");
  const std::string directory = job.work_directory + "/specimen";
  sources.copy_to(directory);
  std::vector<std::string> arguments{"-r", "-nostdlib", "-o", "runtime.o"};
  for (const std::string& stem : sources.stems()) arguments.push_back(stem + ".c");
  compile(arguments, directory, "the runtime", job);
  job.progress("");
  return read_file(directory + "/runtime.o");
}

}  // namespace

Blob build_program(const Job& job, const Cache& cache) {
  const RuntimeSources sources(job, "user");
  const std::string runtime_key =
      digest({"user runtime 1", sources.digest(), join(compiler_command(job), " "), compiler_environment(),
              file_stamp(find_program(compiler_command(job).front()).value_or(""))});
  const std::string key = "program-" + digest({runtime_key, job.script, job.embedded});
  // Embedded C may include headers that the key does not cover.
  const bool is_cacheable = job.embedded.empty() && job.reuse_result;
  if (const std::optional<Blob> built = is_cacheable ? cache.load(key) : std::nullopt) return *built;

  const Blob runtime = cache.load_or_make("runtime-" + runtime_key, [&] { return build_runtime(sources, job); });
  lay_out_work(job);
  write_file(job.work_directory + "/runtime.o", runtime.bytes());
  std::vector<std::string> arguments{"-Iruntime", "-o", "program", "stap-script.c", "runtime.o"};
  if (!job.embedded.empty()) arguments.emplace_back("stap-embedded.c");
  compile(arguments, job.work_directory, "the script", job);
  Blob program(read_file(job.work_directory + "/program"));
  if (is_cacheable) cache.store(key, program.bytes());
  return program;
}

}  // namespace spile::build
