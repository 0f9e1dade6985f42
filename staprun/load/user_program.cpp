// Runs a script that was built with --runtime=user.
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/socket.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "abi/control.h"
#include "base/subprocess.hpp"
#include "staprun/collector/sampling.hpp"
#include "staprun/load/script.hpp"
#include "staprun/load/settings.hpp"

namespace spile::staprun {
namespace {

constexpr int signal_status_base = 128;

FileDescriptor non_blocking(FileDescriptor file) {
  fcntl(file.get(), F_SETFL, O_NONBLOCK);
  return file;
}

class UserProgram : public Script {
 public:
  UserProgram(const Command& command, bool sends_stacks) : process_(command), sends_stacks_(sends_stacks) {}

  bool is_in_kernel() const override { return false; }
  bool sends_stacks() const override { return sends_stacks_; }

  void unload() override {
    traces.clear();
    control.close();
    const int status = process_.wait();
    if (status > signal_status_base) {
      throw Error("script-crashed",
                  fmt::format("the script's process crashed: {}", strsignal(status - signal_status_base)));
    }
    if (status != 0) throw Error("script-failed", fmt::format("the script's process exited with status {}", status));
  }

 private:
  Subprocess process_;
  bool sends_stacks_;
};

}  // namespace

std::unique_ptr<Script> start_user_program(const target::ModuleFile& file, const Options& options, Reporter& reporter,
                                           Sampling* sampling) {
  auto [our_control, its_control] = socket_pair(SOCK_SEQPACKET);
  Pipe trace;
  Command command{.words = {real_path(file.path())},
                  .descriptors = {{STP_USER_CONTROL_FD, its_control.get()}, {STP_USER_TRACE_FD, trace.write_end.get()}},
                  .own_process_group = true,
                  .signal_on_parent_death = SIGKILL};
  for (const Setting& setting : checked_settings(options.settings, file.info("parmtype"), reporter))
    command.words.push_back(setting.name + "=" + setting.value);
  if (sampling) {
    for (const auto& descriptor : sampling->script_descriptors()) command.descriptors.push_back(descriptor);
  }
  // Whoever reads a daemon's process ID from a pipe waits until nothing holds that pipe.
  const FileDescriptor nothing(open("/dev/null", O_RDWR | O_CLOEXEC));
  for (int standard = 0; options.is_daemon && standard <= STDERR_FILENO; standard++) {
    command.descriptors.emplace_back(standard, nothing.get());
  }

  auto program = std::make_unique<UserProgram>(command, !file.info("spile_stacks").empty());
  if (sampling) sampling->close_script_descriptors();
  program->control = non_blocking(std::move(our_control));
  program->traces.push_back(non_blocking(std::move(trace.read_end)));
  return program;
}

}  // namespace spile::staprun
