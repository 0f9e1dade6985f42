// staprun: runs a script that stap has built.
#include <fmt/core.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>

#include "base/installation.hpp"
#include "base/text.hpp"
#include "cgroup/cgroup.hpp"
#include "staprun/collector/sampling.hpp"
#include "staprun/metrics/metrics_server.hpp"
#include "staprun/output/relayed_output.hpp"
#include "staprun/session/daemon.hpp"
#include "staprun/session/remote_client.hpp"
#include "staprun/session/session.hpp"

namespace spile::staprun {
namespace {

/// A bare name that is no file here means one of the scripts installed for the running kernel.
target::ModuleFile read_module(const std::string& name) {
  const std::string installed = fmt::format("/lib/modules/{}/systemtap/{}.ko", running_release(), name);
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
  if (options.cgroup) {
    throw Error("usage", "--cgroup is for kernel modules, and this script was built with --runtime=user",
                "build it without --runtime=user, or use -c or -x");
  }
  if (!options.detaches && !options.user && options.namespaces_pid == 0 && options.buffer_megabytes == 0) return;
  throw Error("usage", "-L, -N, -b and --user are for kernel modules, and this script was built with --runtime=user",
              "leave the option out");
}

void check_options_suit_bpf(const Options& options) {
  if (!options.detaches && !options.user) return;
  throw Error("usage", "-L and --user are for kernel modules, and this script was built with --runtime=bpf",
              "leave the option out");
}

void check_has_metrics(const target::ModuleFile& file) {
  if (file.is_program() && !file.is_for_bpf()) {
    throw Error("usage", "--metrics is for kernel modules, and this script was built with --runtime=user",
                "build it without --runtime=user");
  }
  // Every release keeps the path of a procfs probe as a C string.
  if (contains(file.bytes(), std::string(metrics_file) + '\0')) return;
  throw Error("no-metrics", "--metrics has nothing to serve: the script has no 'probe prometheus'",
              R"(add one, such as: probe prometheus { @prometheus_dump_array1(reads, "reads_total", "name") })");
}

void check_output_is_no_input(const Options& options, const std::optional<target::ModuleFile>& file) {
  if (!options.output_file && !options.profiles.any()) return;
  std::vector<std::string> inputs = file ? file->info("spile_program") : std::vector<std::string>();
  inputs.push_back(file ? file->path() : options.module);
  inputs.insert(inputs.end(), options.symbol_files.begin(), options.symbol_files.end());
  if (options.command) inputs.push_back(TargetCommand::program_of(*options.command));
  options.profiles.check_are_distinct(inputs, options.output_file);
  if (!options.output_file) return;
  for (const std::string& path : files_replaced_by(*options.output_file, options.rotation))
    check_is_no_input(path, "-o", inputs);
}

ImagePlan plan_images(const target::ModuleFile& file, const Options& options, const TargetCommand* command,
                      const std::optional<Sampling>& sampling) {
  if (sampling)
    return {.needs = needs_of(file), .tables_socket = sampling->tables_socket(), .is_outside = sampling->is_outside()};
  if (file.is_program() && !file.is_for_bpf()) return {};
  ImagePlan plan{needs_of(file), file.info("spile_program"), options.symbol_files, options.pid,
                 command || options.pid != 0 || options.cgroup};
  if (command) plan.programs.push_back(command->program());
  return plan;
}

/// `device` gets the file of -o, if that is one.
OutputPlan plan_output(const Options& options, std::optional<OutputStream>& device) {
  OutputPlan plan{.announces_start = options.announces_start,
                  .relays_records = options.relayed_records != STP_FORM_TEXT,
                  .relays_stacks = options.relayed_stacks != StackDetail::none,
                  .format = options.format.value_or(Format::text),
                  .profiles = options.profiles,
                  .title = options.title.value_or(options.command.value_or(base_name(options.module))),
                  .hosts = options.hosts,
                  .shows_host_numbers = options.shows_host_numbers};
  if (!options.output_file) return plan;
  const std::string& file = *options.output_file;
  if (is_stream(file) && plan.format != Format::ctf) {
    // Opening a FIFO waits for its reader, so do it while a signal still ends this process.
    plan.descriptor = device.emplace(file).descriptor();
    plan.name = fmt::format("'{}'", file);
    plan.takes_bulk = true;
  } else {
    plan.file = file;
    plan.rotation = options.rotation;
    plan.is_daemon = options.is_daemon;
  }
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
    if (file && file->is_for_bpf()) check_options_suit_bpf(options_);
    if (file && file->is_program() && !file->is_for_bpf()) check_options_suit_program(options_);
    if (file && options_.metrics) check_has_metrics(*file);
    check_process_exists(options_.pid, "-x");
    check_process_exists(options_.namespaces_pid, "-N");
    if (options_.cgroup) cgroup_.emplace(*options_.cgroup);
    if (options_.user) user_ = User::find(*options_.user);
    check_output_is_no_input(options_, file);
    OutputPlan output = plan_output(options_, device_);
    if (client_ && !device_) output.descriptor = client_->output();
    if (options_.detaches && options_.output_file)
      reporter_.warning("-L leaves the output in the module, so -o does nothing; give it to -A");
    if (!options_.detaches) output.keep_standard_output_for_json();
    if (options_.prelude) reporter_.add_records(read_file(*options_.prelude));
    if (file && Sampling::is_needed_by(*file)) sampling_.emplace(options_, *file);
    if (options_.metrics) listener_.emplace(*options_.metrics);
    if (options_.is_daemon) daemon_.emplace();

    // From here on, nothing but SIGKILL may end this process and leave the module behind.
    std::signal(SIGPIPE, SIG_IGN);
    std::signal(SIGCHLD, SIG_DFL);
    static SignalQueue signals(session_signals());
    drop_messages_at_signal(reporter_, signals);
    // Scripts leave out their reader's own events by this name, and wrappers signal it.
    prctl(PR_SET_NAME, "stapio");

    // Forked before the module's files are open, since a held copy of them would keep the module loaded.
    if (options_.command) hold_command(*options_.command);
    TargetCommand* const command = command_ ? &*command_ : nullptr;
    if (client_) client_->watch_connection();
    // There is no telling what a loaded module needs, and it asks only if it needs something.
    ImagePlan images =
        file ? plan_images(*file, options_, command, sampling_) : ImagePlan{{true, true, true, true, true}};
    if (cgroup_) images.members = cgroup_->processes();
    const std::unique_ptr<Script> script = file ? load(std::move(*file)) : attach_to_module(options_.module);
    if (cgroup_) send_cgroup(*script);
    const int status = Session({.script = *script,
                                .options = options_,
                                .output = output,
                                .reporter = reporter_,
                                .signals = signals,
                                .command = command,
                                .user = user_ ? &*user_ : nullptr,
                                .images = images,
                                .on_running = [&] { note_running(*script); }})
                           .run();
    if (sampling_ && command) sampling_->end_command(*command);
    return status;
  }

 private:
  void hold_command(const std::string& line) {
    if (sampling_) {
      command_.emplace(line, sampling_->command_setup());
      return;
    }
    CommandSetup setup{.outlives_staprun = options_.detaches};
    if (user_) setup.before_exec = [user = *user_] { user.become(); };
    command_.emplace(line, setup);
  }

  std::unique_ptr<Script> load(target::ModuleFile file) {
    if (file.is_for_bpf()) return start_bpf_script(file, options_, reporter_);
    if (file.is_program()) return start_user_program(file, options_, reporter_, sampling_ ? &*sampling_ : nullptr);
    return load_kernel_module(std::move(file), options_, reporter_);
  }

  void send_cgroup(const Script& script) const {
    const stp_cgroup_message message{cgroup_->descriptor()};
    if (ControlChannel(script.control.get()).send(STP_TARGET_CGROUP, bytes_of(message))) return;
    throw system_error(fmt::format("the module refused --cgroup '{}'", *options_.cgroup),
                       "if an earlier release built it, build it again");
  }

  void serve_metrics(Listener listener, const Script& script) {
    const std::string news = fmt::format("Serving metrics at http://{}/metrics", listener.address.text());
    // Nobody could guess a port that the kernel chose.
    if (options_.metrics && options_.metrics->port == 0) {
      reporter_.notice(news);
    } else {
      reporter_.progress(news);
    }
    metrics_.emplace(std::move(listener),
                     script.read_metrics ? script.read_metrics : reader_of(script.procfs_folder + metrics_file));
  }

  void note_running(const Script& script) {
    if (listener_) serve_metrics(std::move(*listener_), script);
    if (sampling_ && command_) sampling_->start(*command_);
    if (!daemon_) return;
    daemon_->go_to_background();
    reporter_.send_to_system_log();
  }

  const Options& options_;
  Reporter& reporter_;
  RemoteClient* client_;
  std::optional<User> user_;
  std::optional<Cgroup> cgroup_;
  std::optional<OutputStream> device_;
  std::optional<Daemon> daemon_;
  std::optional<Sampling> sampling_;
  std::optional<TargetCommand> command_;
  std::optional<Listener> listener_;  ///< Until the script runs. Clients wait there.
  std::optional<MetricsServer> metrics_;
};

int run(const Options& options, RemoteClient* client) {
  Reporter reporter(STDERR_FILENO, options.verbosity, options.hide_warnings);
  reporter.use_colour(options.colour.value_or(errors_take_colour()));
  try {
    if (options.action == Action::remove) {
      remove_modules(options.module, reporter);
    } else if (options.action == Action::convert) {
      std::optional<OutputStream> device;
      convert_relayed_output(plan_output(options, device), reporter);
    } else {
      return Launcher(options, reporter, client).run();
    }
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
  spile::fill_closed_standard_descriptors();
  // Skips the destructors of statics, so that a late Ctrl-C stays queued and cannot change the status.
  _exit(spile::staprun::run({argv + 1, argv + argc}));
}
