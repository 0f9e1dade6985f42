#include "driver/run.hpp"

#include <fmt/core.h>
#include <linux/capability.h>
#include <poll.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "base/diagnostics.hpp"
#include "base/installation.hpp"
#include "base/subprocess.hpp"
#include "base/text.hpp"
#include "driver/fleet.hpp"
#include "driver/output_converter.hpp"
#include "target/packages.hpp"
#include "vm/guest.hpp"
#include "vm/programs.hpp"

namespace spile::driver {
namespace {

bool may_load_modules() {
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> sets{};
  return syscall(SYS_capget, &header, sets.data()) == 0 && (sets[0].effective & CAP_TO_MASK(CAP_SYS_MODULE)) != 0;
}

/// A guest's staprun hears from QEMU, which is what listens at the user's address.
ListenAddress address_for_staprun(const ListenAddress& address, Place place) {
  return place == Place::guest ? ListenAddress{"0.0.0.0", address.port} : address;
}

/// All but those about the output file, which differs by place.
std::vector<std::string> staprun_options(const RunRequest& request) {
  std::vector<std::string> words(std::max(request.verbosity - 1, 0), "-v");
  if (request.hide_warnings) words.emplace_back("-w");
  if (request.colour) words.emplace_back(*request.colour ? "-Calways" : "-Cnever");
  if (request.needs_unique_name) words.emplace_back("-R");
  if (request.command) words.insert(words.end(), {"-c", *request.command});
  if (request.pid != 0) words.push_back(fmt::format("-x{}", request.pid));
  if (request.cgroup) words.push_back("--cgroup=" + *request.cgroup);
  if (request.namespaces_pid != 0) words.push_back(fmt::format("-N{}", request.namespaces_pid));
  if (request.relays_records) words.emplace_back(request.format == Format::json ? "--records=all" : "--records=events");
  if (request.relays_stacks)
    words.emplace_back(request.profiles.pprof ? "--relay-stacks=places" : "--relay-stacks=names");
  if (!request.relays_records && !request.relays_stacks) add_format_options(request, words);
  if (request.metrics) words.push_back("--metrics=" + address_for_staprun(*request.metrics, request.place).text());
  if (request.user) words.insert(words.end(), {"--user", *request.user});
  if (request.runs_in_background) words.emplace_back(request.output_file ? "-D" : "-L");
  for (const std::string& file : request.symbol_files) words.push_back("--symbols=" + file);
  return words;
}

std::vector<std::string> staprun_words(const RunRequest& request, const std::optional<std::string>& output_file) {
  std::vector<std::string> words = staprun_options(request);
  words.insert(words.begin(), vm::guest_programs(*request.kernel.architecture).staprun);
  if (output_file) add_file_options(*output_file, request.rotation, words);
  if (output_file && request.place == Place::guest) words.emplace_back("--announce");
  words.insert(words.end(), {"--", request.module_path});
  words.insert(words.end(), request.settings.begin(), request.settings.end());
  return words;
}

RemoteJob remote_job(const RunRequest& request) {
  constexpr int64_t usual_seconds = 60;
  constexpr int64_t fewest_seconds = 2 * remote_heartbeat.count();
  constexpr int64_t most_seconds = 86'400;
  const std::string timeout = environment_variable("STAP_REMOTE_TIMEOUT");
  const int64_t seconds = timeout.empty() ? usual_seconds : parse_decimal(timeout).value_or(0);
  if (seconds < fewest_seconds || seconds > most_seconds) {
    throw Error("usage", fmt::format("'{}' does not suit STAP_REMOTE_TIMEOUT", timeout),
                fmt::format("give it a number of seconds from {} to {}", fewest_seconds, most_seconds));
  }
  return {.keeps_output_apart = request.output_file.has_value(),
          .wants_announcement = request.output_file.has_value(),
          .patience = std::chrono::seconds(seconds),
          .options = staprun_options(request),
          .settings = request.settings};
}

int run_here(const RunRequest& request) {
  std::signal(SIGCHLD, SIG_DFL);
  SignalQueue signals(stop_signals({SIGCHLD, SIGQUIT, SIGUSR2}));
  std::vector<std::string> words = staprun_words(request, request.output_file);
  std::optional<TemporaryDirectory> scratch;
  if (request.format == Format::json && !request.warnings.empty()) {
    const std::string prelude = scratch.emplace().path() + "/warnings";
    write_file(prelude, records_of_warnings(request.warnings));
    words.insert(words.begin() + 1, "--prelude=" + prelude);
  }
  Subprocess staprun({.words = words, .signal_on_parent_death = SIGTERM});
  StopRequests stops;
  while (!staprun.try_wait()) {
    pollfd wait{signals.descriptor(), POLLIN, 0};
    poll(&wait, 1, -1);
    while (const std::optional<SignalQueue::Signal> signal = signals.take()) {
      if (signal->number == SIGCHLD) continue;
      const bool is_new = signal->number == SIGUSR2 || stops.note(*signal);
      if (is_new && !signal->from_terminal) StopRequests::relay(staprun.pid(), signal->number, stops.count());
    }
  }
  while (signals.take()) continue;
  return staprun.wait();
}

int run_in_guest(const RunRequest& request) {
  const auto guest_output = request.output_file ? std::optional<std::string>(vm::guest_output_path) : std::nullopt;
  return vm::run_in_guest({.kernel = request.kernel,
                           .words = staprun_words(request, guest_output),
                           .output_file = request.output_file,
                           .forwards_input = request.command.has_value(),
                           .use_kvm = request.use_kvm,
                           .has_fixed_addresses = request.has_fixed_addresses,
                           .forwarded_port = request.metrics,
                           .cache = request.guest_cache});
}

int run_elsewhere(const RunRequest& request) {
  return request.place == Place::hosts ? run_on_hosts(request, remote_job(request)) : run_in_guest(request);
}

}  // namespace

void check_this_kernel_can_run(const target::KernelFiles& kernel) {
  const auto refuse = [](const char* tag, const std::string& cause, const std::string& other_way) {
    throw Error(tag, "scripts cannot run in this machine's kernel: " + cause,
                other_way + "add --vm to run the script in a throw-away guest");
  };
  if (kernel.is_foreign()) {
    refuse("other-kernel",
           fmt::format("it is for {}, not {}", target::own_architecture().title, kernel.architecture->title),
           "add -p4 to build the module only, or ");
  }
  if (kernel.release != running_release()) {
    refuse("other-kernel", fmt::format("it is Linux {}, not {}", running_release(), kernel.release),
           "add -p4 to build the module only, or ");
  }
  const std::string use_bpf = "use --runtime=bpf, which needs neither modules nor headers, or ";
  if (!file_exists("/proc/modules")) refuse("no-module-support", "it has no module support", use_bpf);
  if (trim(try_read_file("/proc/sys/kernel/modules_disabled").value_or("")) == "1") {
    refuse("no-module-support", "loading modules is switched off until the next boot", use_bpf);
  }
  if (!is_directory(kernel.build_directory)) {
    refuse("no-kernel-headers", fmt::format("there are no headers in '{}'", kernel.build_directory),
           target::how_to_install(target::Need::kernel_headers, kernel) + ", or " + use_bpf);
  }
  if (may_load_modules()) return;
  if (geteuid() != 0) refuse("not-root", "only root may load a module", "run stap with sudo, or ");
  refuse("not-root", "root has no right to load modules here (CAP_SYS_MODULE)", use_bpf);
}

int run_module(const RunRequest& request) {
  if (request.place != Place::hosts && request.place != Place::guest) return run_here(request);
  const bool is_plain = request.runs_in_background || (request.format == Format::text && !request.profiles.any());
  return is_plain ? run_elsewhere(request) : run_with_converter(request, run_elsewhere);
}

}  // namespace spile::driver
