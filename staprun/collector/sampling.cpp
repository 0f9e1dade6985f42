#include "staprun/collector/sampling.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <chrono>
#include <csignal>
#include <random>
#include <thread>

#include "abi/image_tables.h"
#include "abi/sampler.h"
#include "base/diagnostics.hpp"
#include "base/installation.hpp"
#include "base/text.hpp"
#include "staprun/collector/inside_source.hpp"
#include "staprun/collector/outside_source.hpp"
#include "staprun/images/python.hpp"
#include "staprun/sampler/options.hpp"

namespace spile::staprun {
namespace {

using namespace std::chrono_literals;

/// A process that has only just been started may have yet to exec, or to run the library's constructor.
constexpr auto patience_with_start = 1s;
constexpr auto patience_with_loading = 10s;

constexpr const char* way_variable = "SPILE_SAMPLER";

void check_can_preload(const std::string& path, const char* fix) {
  const char* reason = sampler::find_obstacle(path.c_str()).reason;
  if (!reason) return;
  throw Error("cannot-sample",
              fmt::format("cannot sample '{}': {}, so it cannot load the sampler", real_path(path), reason),
              fmt::format("{}, or leave out --runtime=user to profile it from the kernel", fix));
}

void check_chosen_signal() {
  const std::string chosen = environment_variable(STP_SIGNAL_VARIABLE);
  if (chosen.empty() || sampler::parse_signal(chosen.c_str()) != 0) return;
  throw Error("usage", fmt::format("{} is '{}', which cannot carry samples", STP_SIGNAL_VARIABLE, chosen),
              "choose a signal from 34 to 64");
}

std::unique_ptr<SampleSource> try_outside(bool sees_kernel_time) {
  try {
    return std::make_unique<OutsideSource>(sees_kernel_time);
  } catch (const Error&) {
    return nullptr;
  }
}

void check_has_sampler(pid_t process, const std::string& library) {
  const std::string folder = fmt::format("/proc/{}", process);
  const auto start = std::chrono::steady_clock::now();
  const auto is_loading = [&] { return contains(try_read_file(folder + "/maps").value_or(""), STP_SAMPLER_LIBRARY); };
  do {
    const FileDescriptor socket(stp_connect_to(stp_sampler_socket(process)));
    if (socket && stp_peer_of(socket.get()).pid == process) return;
    std::this_thread::sleep_for(20ms);
  } while (std::chrono::steady_clock::now() - start < (is_loading() ? patience_with_loading : patience_with_start));

  if (is_loading()) {
    throw Error("no-sampler", fmt::format("cannot reach the sampler of process {}", process),
                "start it without a debugger, and run stap in its own network and PID namespaces");
  }
  check_can_preload(folder + "/exe", "start it with -c");
  throw Error("no-sampler", fmt::format("process {} has not loaded the sampler", process),
              fmt::format("start it with -c, or with LD_PRELOAD={}", library));
}

}  // namespace

bool Sampling::is_needed_by(const target::ModuleFile& file) {
  return file.is_program() && !file.info("spile_samples").empty();
}

Sampling::Sampling(const Options& options, const target::ModuleFile& file)
    : parent_(getppid()),
      library_(installed_helper(STP_SAMPLER_LIBRARY)),
      samplers_(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)),
      tables_(socket_pair(SOCK_STREAM)) {
  if (options.pid != 0) {
    check_has_sampler(options.pid, library_);
    return;
  }
  if (!options.command) {
    throw Error("no-target", "under --runtime=user, timer.profile samples one program, and none was given",
                "add -c COMMAND or -x PID");
  }
  check_chosen_signal();
  const std::string program = TargetCommand::program_of(*options.command);
  // A script that an earlier release built takes a connection from each process.
  if (file.info("spile_samples").front() == "1") {
    check_can_preload(program, "build the script again");
    library_ = library_to_preload();
    listen_for_samplers();
    return;
  }
  auto [ours, its] = socket_pair(SOCK_STREAM);
  samplers_ = std::move(its);
  collector_ =
      std::make_unique<Collector>(choose_source(program, file.info("spile_samples").front() != "2"), std::move(ours));
}

/// From outside nothing can disturb a program, but only the library can charge system calls to their callers for a user
/// whom the kernel does not trust, or see Python's frames.
std::unique_ptr<SampleSource> Sampling::choose_source(const std::string& program, bool takes_python) {
  const std::string way = environment_variable(way_variable);
  if (!way.empty() && way != "inside" && way != "outside") {
    throw Error("usage", fmt::format("{} is '{}'", way_variable, way), "set it to 'inside' or 'outside', or unset it");
  }
  const bool can_load = !sampler::find_obstacle(program.c_str()).reason;
  const bool prefers_inside = way == "inside" || (way.empty() && can_load && takes_python && runs_python(program));
  std::unique_ptr<SampleSource> source = prefers_inside ? nullptr : try_outside(true);
  if (!source && way == "outside") source = std::make_unique<OutsideSource>(false);
  if (!source && way.empty() && !can_load) source = try_outside(false);
  is_outside_ = source != nullptr;
  if (!source) source = std::make_unique<InsideSource>(library_to_preload(), program, takes_python);
  return source;
}

std::string Sampling::library_to_preload() {
  library_file_ = FileDescriptor(open(library_.c_str(), O_RDONLY | O_CLOEXEC));
  if (!library_file_) throw system_error(fmt::format("cannot read the sampler '{}'", library_), "reinstall Spile");
  // LD_PRELOAD has no way to quote these.
  if (library_.find_first_of(" :$") == std::string::npos) return library_;
  return fmt::format("/proc/{}/fd/{}", getpid(), library_file_.get());
}

void Sampling::listen_for_samplers() {
  std::random_device random;
  socket_name_ = fmt::format("spile_profiler_{:08x}{:08x}", random(), random());
  const sockaddr_un address = stp_socket_named(socket_name_.c_str());
  if (bind(samplers_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      listen(samplers_.get(), SOMAXCONN) != 0) {
    throw system_error("cannot open a socket for the sampler");
  }
}

CommandSetup Sampling::command_setup() const {
  const auto prepare = [this] {
    // The held command has copies until it execs, and must not be the one that listens.
    close(samplers_.get());
    close(tables_.second.get());
    if (collector_) return collector_->source().prepare_command();
    append_to_variable("LD_PRELOAD", library_);
    setenv(STP_PROFILER_VARIABLE, socket_name_.c_str(), 1);
  };
  return {.before_exec = prepare, .outlives_staprun = true};
}

void Sampling::start(const TargetCommand& command) {
  if (collector_) collector_->start(command.pid());
}

void Sampling::end_command(TargetCommand& command) const {
  // If stap has died, that is why this run ended.
  if (getppid() == parent_ && !command.try_wait()) kill(command.pid(), SIGTERM);
}

std::vector<std::pair<int, int>> Sampling::script_descriptors() const {
  return {{STP_USER_TABLES_FD, tables_.second.get()}, {STP_USER_SAMPLERS_FD, samplers_.get()}};
}

void Sampling::close_script_descriptors() {
  tables_.second.close();
  samplers_.close();
}

}  // namespace spile::staprun
