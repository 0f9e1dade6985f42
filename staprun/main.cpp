// staprun: runs a script that stap has built.
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>

#include "base/installation.hpp"
#include "base/text.hpp"
#include "staprun/daemon.hpp"
#include "staprun/remote_client.hpp"
#include "staprun/sampling.hpp"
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

void check_process_exists(int pid, const char* flag) {
  if (pid == 0 || kill(pid, 0) == 0 || errno != ESRCH) return;
  throw Error("no-process", fmt::format("there is no process {}", pid),
              fmt::format("give {} the ID of a running process", flag));
}

void check_options_suit_program(const Options& options) {
  if (!options.detaches && !options.user && options.namespaces_pid == 0 && options.buffer_megabytes == 0) return;
  throw Error("usage", "-L, -N, -b and --user are for kernel modules, and this script was built with --runtime=user",
              "leave the option out");
}

ImagePlan plan_images(const target::ModuleFile& file, const Options& options, const TargetCommand* command,
                      const std::optional<Sampling>& sampling) {
  if (sampling) return {.needs = needs_of(file.info("spile_native")), .tables_socket = sampling->tables_socket()};
  if (file.is_program()) return {};
  ImagePlan plan{needs_of(file.info("spile_native")), file.info("spile_program"), options.symbol_files, options.pid};
  if (command) plan.programs.push_back(command->program());
  return plan;
}

/// Sets up one session.
class Launcher {
 public:
  Launcher(const Options& options, Reporter& reporter, RemoteClient* client)
      : options_(options), reporter_(reporter), client_(client) {}

  int run() {
    std::optional<target::ModuleFile> file;
    if (options_.action == Action::run) file = read_module(options_.module);
    if (file && file->is_program()) check_options_suit_program(options_);
    check_process_exists(options_.pid, "-x");
    check_process_exists(options_.namespaces_pid, "-N");
    if (options_.user) user_ = User::find(*options_.user);
    const OutputPlan output = plan_output();
    if (file && Sampling::is_needed_by(*file)) sampling_.emplace(options_);
    if (options_.is_daemon) daemon_.emplace();

    // From here on, nothing but SIGKILL may end this process and leave the module behind.
    std::signal(SIGPIPE, SIG_IGN);
    std::signal(SIGCHLD, SIG_DFL);
    static SignalQueue signals(session_signals());
    // Scripts leave out their reader's own events by this name, and wrappers signal it.
    prctl(PR_SET_NAME, "stapio");

    // Forked before the module's files are open, since a held copy of them would keep the module loaded.
    if (options_.command) hold_command(*options_.command);
    TargetCommand* const command = command_ ? &*command_ : nullptr;
    if (client_) client_->watch_connection();
    // There is no telling what a loaded module needs, and it asks only if it needs something.
    const ImagePlan images =
        file ? plan_images(*file, options_, command, sampling_) : ImagePlan{{true, true, true, true}};
    const std::unique_ptr<Script> script = file ? load(std::move(*file)) : attach_to_module(options_.module);
    const int status = Session({.script = *script,
                                .options = options_,
                                .output = output,
                                .reporter = reporter_,
                                .signals = signals,
                                .command = command,
                                .user = user_ ? &*user_ : nullptr,
                                .images = images,
                                .on_running = [this] { go_to_background(); }})
                           .run();
    if (sampling_ && command) sampling_->end_command(*command);
    return status;
  }

 private:
  OutputPlan plan_output() {
    OutputPlan plan{.file = options_.output_file, .rotation = options_.rotation, .is_daemon = options_.is_daemon};
    if (client_) plan.descriptor = client_->output();
    if (!plan.file) return plan;
    if (options_.detaches) reporter_.warning("-L leaves the output in the module, so -o does nothing; give it to -A");
    struct stat status {};
    if (stat(plan.file->c_str(), &status) != 0 || S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)) return plan;
    // Opening a FIFO waits for its reader, so do it while a signal still ends this process.
    device_ = FileDescriptor(open(plan.file->c_str(), O_WRONLY | O_CLOEXEC));
    if (!device_) throw system_error(fmt::format("cannot write to '{}'", *plan.file));
    return {.descriptor = device_.get(), .name = fmt::format("'{}'", *plan.file), .takes_bulk = true};
  }

  void hold_command(const std::string& line) {
    if (sampling_) {
      Sampling::check_command(command_.emplace(line, sampling_->command_setup()));
      return;
    }
    CommandSetup setup{.outlives_staprun = options_.detaches};
    if (user_) setup.before_exec = [user = *user_] { user.become(); };
    command_.emplace(line, setup);
  }

  std::unique_ptr<Script> load(target::ModuleFile file) {
    if (file.is_program()) return start_user_program(file, options_, reporter_, sampling_ ? &*sampling_ : nullptr);
    return load_kernel_module(std::move(file), options_, reporter_);
  }

  void go_to_background() {
    if (!daemon_) return;
    daemon_->go_to_background();
    reporter_.send_to_system_log();
  }

  const Options& options_;
  Reporter& reporter_;
  RemoteClient* client_;
  std::optional<User> user_;
  FileDescriptor device_;
  std::optional<Daemon> daemon_;
  std::optional<Sampling> sampling_;
  std::optional<TargetCommand> command_;
};

int run(const Options& options, RemoteClient* client) {
  Reporter reporter(STDERR_FILENO, options.verbosity, options.hide_warnings);
  reporter.use_colour(options.colour.value_or(errors_take_colour()));
  try {
    if (options.action != Action::remove) return Launcher(options, reporter, client).run();
    remove_modules(options.module, reporter);
  } catch (const Error& error) {
    reporter.error(error);
  }
  return reporter.saw_error() ? 1 : 0;
}

int serve() {
  RemoteClient client;
  const std::optional<Options> options = client.options();
  return options ? run(*options, &client) : 0;
}

int run(const std::vector<std::string>& arguments) {
  try {
    const Options options = parse_options(arguments);
    if (options.action == Action::serve) return serve();
    if (options.action != Action::show_help && options.action != Action::show_version) return run(options, nullptr);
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
