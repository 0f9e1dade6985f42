#include "staprun/sampling.hpp"

#include <elf.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include <chrono>
#include <csignal>
#include <random>
#include <thread>

#include "abi/image_tables.h"
#include "abi/sampler.h"
#include "base/installation.hpp"
#include "base/text.hpp"
#include "target/elf_file.hpp"

namespace spile::staprun {
namespace {

using namespace std::chrono_literals;

/// A process that has only just been started may have yet to exec, or to run the library's constructor.
constexpr auto patience_with_start = 1s;
constexpr auto patience_with_loading = 10s;

/// The program itself, or a script's interpreter.
std::string executed_file(const std::string& program) {
  const std::string head = try_read_file(program, 256).value_or("");
  if (!head.starts_with("#!")) return program;
  const std::vector<std::string> words = split(head.substr(2, head.find('\n') - 2), " \t");
  return words.empty() ? program : words.front();
}

/// Throws if the dynamic loader would not preload a library into `path`, which the user knows as `name`.
void check_can_preload(const std::string& path, const std::string& name) {
  const auto refuse = [&](const char* cause, const char* fix) {
    throw Error("cannot-sample", fmt::format("cannot sample '{}': {}, so it cannot load the sampler", name, cause),
                fmt::format("{}, or leave out --runtime=user to profile it from the kernel", fix));
  };
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return;
  const bool changes_user = (status.st_mode & S_ISUID) != 0 && status.st_uid != getuid();
  const bool changes_group = (status.st_mode & S_ISGID) != 0 && status.st_gid != getgid();
  if (changes_user || changes_group) refuse("it is setuid or setgid", "run a plain copy of it");
  if (getuid() != 0 && getxattr(path.c_str(), "security.capability", nullptr, 0) > 0) {
    refuse("it has file capabilities", "run a plain copy of it");
  }
  const std::string head = try_read_file(path, EI_NIDENT).value_or("");
  if (!head.starts_with(ELFMAG) || head.size() < EI_NIDENT) return;
  if (head[EI_CLASS] != ELFCLASS64) refuse("it is a 32-bit program", "build it for x86-64");
  const target::ElfFile file(path);
  const bool is_the_loader = contains(base_name(real_path(path)), "ld-linux");
  if (!file.segment(PT_INTERP) && !is_the_loader) refuse("it is statically linked", "link it dynamically");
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
                "run stap in that process's own network and PID namespaces");
  }
  check_can_preload(folder + "/exe", real_path(folder + "/exe"));
  throw Error("no-sampler", fmt::format("process {} has not loaded the sampler", process),
              fmt::format("start it with -c, or with LD_PRELOAD={}", library));
}

void append_to_variable(const char* name, const std::string& value) {
  const std::string old = environment_variable(name);
  setenv(name, (old.empty() ? value : old + ":" + value).c_str(), 1);
}

}  // namespace

bool Sampling::is_needed_by(const target::ModuleFile& file) {
  return file.is_program() && !file.info("spile_samples").empty();
}

Sampling::Sampling(const Options& options)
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
  library_file_ = FileDescriptor(open(library_.c_str(), O_RDONLY | O_CLOEXEC));
  if (!library_file_) throw system_error(fmt::format("cannot read the sampler '{}'", library_), "reinstall Spile");
  // LD_PRELOAD has no way to quote these.
  if (library_.find_first_of(" :$") != std::string::npos) {
    library_ = fmt::format("/proc/{}/fd/{}", getpid(), library_file_.get());
  }
  listen_for_samplers();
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
    append_to_variable("LD_PRELOAD", library_);
    setenv(STP_PROFILER_VARIABLE, socket_name_.c_str(), 1);
  };
  return {.before_exec = prepare, .outlives_staprun = true};
}

void Sampling::check_command(const TargetCommand& command) {
  const std::string file = executed_file(command.program());
  check_can_preload(file, file);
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
