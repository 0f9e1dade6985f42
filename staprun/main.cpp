// staprun: runs a script that stap has built.
#include <fmt/core.h>
#include <unistd.h>

#include <csignal>

#include "base/installation.hpp"
#include "base/text.hpp"
#include "staprun/session.hpp"
#include "target/kernel_files.hpp"

namespace spile::staprun {
namespace {

/// A bare name that is no file here means one of the scripts installed for the running kernel.
target::ModuleFile read_module(const std::string& name) {
  const std::string installed = fmt::format("/lib/modules/{}/systemtap/{}.ko", target::running_release(), name);
  const bool is_installed = !contains(name, "/") && !file_exists(name) && file_exists(installed);
  const std::string& path = is_installed ? installed : name;
  constexpr size_t largest_module = size_t{1} << 30;
  return {path, read_file(path, largest_module)};
}

void check_target_exists(int pid) {
  if (pid == 0 || kill(pid, 0) == 0 || errno != ESRCH) return;
  throw Error("no-process", fmt::format("there is no process {}", pid), "give -x the ID of a running process");
}

ImagePlan plan_images(const target::ModuleFile& file, const Options& options, const TargetCommand* command) {
  if (file.is_program()) return {};
  ImagePlan plan{needs_of(file.info("spile_native")), file.info("spile_program"), options.symbol_files, options.pid};
  if (command) plan.programs.push_back(command->program());
  return plan;
}

int run(const Options& options, Reporter& reporter) {
  target::ModuleFile file = read_module(options.module);
  check_target_exists(options.pid);
  OutputStream output =
      options.output_file ? OutputStream(*options.output_file) : OutputStream(STDOUT_FILENO, "standard output");
  // From here on, nothing but SIGKILL may end this process and leave the module behind.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGCHLD, SIG_DFL);
  static SignalQueue signals(session_signals());

  // Forked before the module's files are open, since a held copy of them would keep the module loaded.
  std::optional<TargetCommand> command;
  if (options.command) command.emplace(*options.command);
  TargetCommand* const held = command ? &*command : nullptr;
  const ImagePlan images = plan_images(file, options, held);
  const std::unique_ptr<Script> script =
      file.is_program() ? start_user_program(file, options) : load_kernel_module(std::move(file), options, reporter);
  return Session({*script, output, reporter, signals, held, options.pid, images}).run();
}

int run(const std::vector<std::string>& arguments) {
  try {
    const Options options = parse_options(arguments);
    if (options.action == Action::run) {
      Reporter reporter(STDERR_FILENO, options.verbosity, options.hide_warnings);
      return run(options, reporter);
    }
    const std::string text =
        options.action == Action::show_help ? usage() : version_banner("module loader/runner") + "\n";
    OutputStream(STDOUT_FILENO, "standard output").write(text);
    return 0;
  } catch (const Error& error) {
    Reporter(STDERR_FILENO, 0, false).error(error);
  } catch (const std::exception& error) {
    Reporter(STDERR_FILENO, 0, false).error(error.what());
  }
  return 1;
}

}  // namespace
}  // namespace spile::staprun

int main(int argc, char** argv) {
  // Skips the destructors of statics, so that a late Ctrl-C stays queued and cannot change the status.
  _exit(spile::staprun::run({argv + 1, argv + argc}));
}
