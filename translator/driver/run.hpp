// Pass 5: hands a built script to staprun, here, in a guest or on other hosts.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/cache.hpp"
#include "base/listener.hpp"
#include "base/output_format.hpp"
#include "base/rotating_output.hpp"
#include "target/kernel_files.hpp"

namespace spile::driver {

enum class Place { this_kernel, guest, process, hosts };

struct HostKernel {
  std::string release;
  const target::Architecture* architecture = nullptr;

  auto operator<=>(const HostKernel&) const = default;
};

struct HostBuild {
  int status = 0;                     ///< The passes have explained a failure.
  std::optional<std::string> module;  ///< Its bytes. None after a failure, or if stap stops before pass 5.
  std::vector<std::string> warnings;
};

struct RunRequest {
  Place place = Place::this_kernel;
  target::KernelFiles kernel;  ///< Not for Place::process.
  bool use_kvm = false;
  bool has_fixed_addresses = false;  ///< See vm::GuestRequest.
  std::optional<Cache> guest_cache;  ///< The same.
  std::string module_path;
  bool needs_unique_name = false;  ///< No -m was given, so the same module may already be loaded.
  std::optional<std::string> command;
  int pid = 0;
  int namespaces_pid = 0;
  std::optional<std::string> cgroup;
  std::optional<std::string> user;
  std::optional<std::string> output_file;  ///< A strftime format.
  Format format = Format::text;
  ProfileFiles profiles;
  std::optional<ListenAddress> metrics;
  std::string title;                  ///< Of the profiles.
  std::vector<std::string> warnings;  ///< The translator's, for JSON.
  bool relays_records = false;        ///< For the sake of `format`, which is then written on this machine.
  bool relays_stacks = false;         ///< The same, for `profiles`.
  Rotation rotation;
  bool runs_in_background = false;    ///< -F
  std::vector<std::string> settings;  ///< name=value
  /// -d: programs and libraries whose symbols and unwind tables should be there from the start.
  std::vector<std::string> symbol_files;
  int verbosity = 0;
  bool hide_warnings = false;
  std::optional<bool> colour;

  /// For Place::hosts, which has no `module_path`.
  std::vector<std::string> hosts;
  bool prefixes_lines = false;
  std::function<HostBuild(const HostKernel&)> build_for;
};

/// Throws, naming the cause and --vm, if scripts cannot run in this machine's kernel.
void check_this_kernel_can_run(const target::KernelFiles& kernel);

/// Returns the exit status for stap.
int run_module(const RunRequest& request);

}  // namespace spile::driver
