#include "driver/command.hpp"

#include <fmt/core.h>
#include <sys/resource.h>

#include <algorithm>

#include "base/text.hpp"
#include "driver/passes.hpp"
#include "driver/run.hpp"
#include "driver/settings.hpp"
#include "driver/signing.hpp"
#include "target/kernel_modules.hpp"

namespace spile::driver {
namespace {

/// Gives `work` somewhere to report, and turns what it throws into a message and an exit status.
int with_reports(const Options& options, const std::function<int(Console&, Diagnostics&)>& work) {
  Console console(options);
  Diagnostics diagnostics([&](const Diagnostic& diagnostic, bool is_error) { console.show(diagnostic, is_error); },
                          options.warnings);
  try {
    return work(console, diagnostics);
  } catch (const Error& error) {
    console.show(error.diagnostic(), true);
  } catch (const TooManyErrors& limit) {
    console.say(limit.what());
  } catch (const PassFailed&) {
    if (diagnostics.error_count() == 0) console.say("-W makes these warnings errors.");
  }
  console.fail_pass();
  return 1;
}

/// A bare name after -d is the kernel or one of its modules, whose symbols need no loading.
std::vector<std::string> symbol_files(const Options& options, Diagnostics& diagnostics) {
  std::vector<std::string> files;
  for (const std::string& file : options.symbol_files) {
    if (file_exists(file) && !target::is_module_path(file)) files.push_back(real_path(file));
    if (!file_exists(file) && contains(file, "/"))
      diagnostics.warning({"no-such-file", fmt::format("-d '{}' does not exist", file)});
  }
  return files;
}

Place place_of(const Options& options) {
  if (!options.remotes.empty()) return Place::hosts;
  if (options.guest_kernel) return Place::guest;
  return options.sema.backend.has_kernel ? Place::this_kernel : Place::process;
}

/// All but the script itself.
RunRequest request_for(const Options& options, Diagnostics& diagnostics) {
  RunRequest request{.place = place_of(options),
                     .use_kvm = options.use_kvm,
                     .has_fixed_addresses = !options.rule_scripts.empty(),
                     .needs_unique_name = !options.module_name,
                     .command = options.command,
                     .pid = options.pid,
                     .namespaces_pid = options.namespaces_pid,
                     .cgroup = options.cgroup,
                     .user = options.user,
                     .output_file = options.output_file,
                     .rotation = options.rotation,
                     .runs_in_background = options.runs_in_background,
                     .settings = options.settings,
                     .symbol_files = symbol_files(options, diagnostics),
                     .verbosity = std::max(options.verbosity.back() - 1, 0),
                     .hide_warnings = options.warnings == WarningMode::hide,
                     .hosts = options.remotes,
                     .prefixes_lines = options.prefixes_remote_lines};
  // With --remote, this request also serves a command that stops before pass 5.
  if (options.last_pass == pass_count && options.action == Action::run) {
    request.format = options.format;
    request.profiles = {options.flame_graph, options.pprof_file};
    if (options.metrics_address) request.metrics = parse_metrics_address(*options.metrics_address);
    request.title = options.command.value_or(base_name(options.script_file.value_or("stap")));
  }
  if (options.colour != Colour::automatic) request.colour = options.colour == Colour::always;
  return request;
}

int run_last_pass(RunRequest request, Console& console) {
  request.warnings = console.warnings();
  console.start_pass(pass_count);
  console.say("Pass 5: starting run.", 1);
  const int status = run_module(request);
  console.finish_pass("run completed");
  if (status != 0 && console.verbosity() > 0) console.fail_pass();
  return status;
}

int build_and_run(const Options& options, Console& console, Diagnostics& diagnostics) {
  return run_passes(options, console, diagnostics, [&](const std::string& path, const target::KernelFiles& kernel) {
    RunRequest request = request_for(options, diagnostics);
    request.module_path = path;
    request.kernel = kernel;
    if (request.place == Place::guest && options.use_cache) {
      request.guest_cache.emplace(cache_directory(), diagnostics);
      if (options.poisons_cache) request.guest_cache->poison();
    }
    return run_last_pass(std::move(request), console);
  });
}

HostBuild build_for_host(Options options, const HostKernel& kernel) {
  options.kernel = kernel.release;
  options.architecture = kernel.architecture;
  // The target is on the hosts, so there is nothing to learn from it here.
  options.pid = 0;
  options.cgroup.reset();
  HostBuild build;
  build.status = with_reports(options, [&](Console& console, Diagnostics& diagnostics) {
    return run_passes(options, console, diagnostics, [&](const std::string& path, const target::KernelFiles&) {
      build.module = read_file(path);
      build.warnings = console.warnings();
      return 0;
    });
  });
  return build;
}

/// The earlier passes run within the last, for each kernel that a host names.
int run_on_fleet(Options options, Console& console, Diagnostics& diagnostics) {
  // A key that is missing should be reported once, and before any host is called.
  if (options.signing_key) SigningKey::find(*options.signing_key);
  if (options.script_file == "-") options.script_text = read_standard_input();
  RunRequest request = request_for(options, diagnostics);
  request.build_for = [&](const HostKernel& kernel) { return build_for_host(options, kernel); };
  return run_last_pass(std::move(request), console);
}

void apply_limits(const Options& options) {
  for (const auto& [resource, amount] : options.resource_limits) {
    const rlimit limit{static_cast<rlim_t>(amount), static_cast<rlim_t>(amount)};
    if (setrlimit(resource, &limit) != 0)
      throw system_error(fmt::format("cannot set a limit of {} for --rlimit", amount));
  }
  if (options.download_seconds) setenv("DEBUGINFOD_MAXTIME", std::to_string(*options.download_seconds).c_str(), 1);
}

}  // namespace

int carry_out(const Options& options) {
  return with_reports(options, [&](Console& console, Diagnostics& diagnostics) {
    apply_limits(options);
    return options.remotes.empty() ? build_and_run(options, console, diagnostics)
                                   : run_on_fleet(options, console, diagnostics);
  });
}

}  // namespace spile::driver
