#include "driver/placement.hpp"

#include <fmt/core.h>

#include "base/listener.hpp"
#include "driver/remote_host.hpp"

namespace spile::driver {
namespace {

struct Choice {
  const char* name;
  bool is_made;
};

void refuse(const Choice& one, std::initializer_list<Choice> others, const char* reason) {
  for (const Choice& other : others) {
    if (one.is_made && other.is_made)
      throw Error("usage", fmt::format("{} cannot be used with {}", other.name, one.name), reason);
  }
}

void require(bool holds, const char* message, const char* hint) {
  if (!holds) throw Error("usage", message, hint);
}

}  // namespace

void check_placement(const Options& options) {
  const bool runs = options.last_pass == pass_count;
  const bool names_guest = options.guest_kernel && !options.guest_kernel->empty();
  const Choice guest{"--vm", options.guest_kernel.has_value()};
  const Choice remote{"--remote", !options.remotes.empty()};
  const Choice background{"-F", options.runs_in_background};
  const Choice daemon{"-F and -o", background.is_made && options.output_file};
  const Choice bulk{"-b", options.emit.bulk_mode};
  const Choice bulk_run{"-b", bulk.is_made && runs};
  const Choice rotation{"-S", options.rotation.file_bytes != 0};
  const Choice privilege{"--privilege", options.emit.privilege != STP_PRIVILEGE_STAPDEV};

  require(!options.command || options.pid == 0, "-c and -x both choose the target", "give only one of them");
  require(!options.cgroup || options.pid == 0, "--cgroup and -x both choose the processes to probe",
          "give only one of them");
  require(!options.cgroup || !options.cgroup->empty(), "--cgroup needs a path",
          "give the one that follows '0::' in /proc/PID/cgroup");
  require(!options.use_kvm || guest.is_made, "--kvm has no guest to run", "add --vm");
  const bool is_foreign = options.architecture && options.architecture != &target::own_architecture();
  if (!options.sema.backend.has_kernel) {
    require(!guest.is_made || is_foreign, "--runtime=user runs without a guest", "leave out --vm");
    require(!is_foreign || guest.is_made || remote.is_made || !runs || options.action != Action::run,
            "this machine cannot run a program for another architecture", "add --vm, or -p4 to build it only");
  }
  require(!options.use_kvm || !is_foreign, "KVM cannot run another architecture", "leave out --kvm");
  require(!names_guest || options.kernel.empty() || options.kernel == options.guest_kernel,
          "-r and --vm name different kernels", "give the release once, as --vm=RELEASE");
  require(!rotation.is_made || options.output_file, "-S needs -o", "name the files with -o; each gets a number");
  require(!options.prefixes_remote_lines || remote.is_made, "--remote-prefix has no hosts to number", "add --remote");
  require(options.format != Format::ctf || options.output_file || !runs || background.is_made, "--format=ctf needs -o",
          "name the trace's folder with -o");
  for (const std::string& uri : options.remotes) check_remote_uri(uri);

  if (guest.is_made && runs && options.action == Action::run && (options.pid != 0 || options.namespaces_pid != 0)) {
    throw Error("pid-in-guest",
                fmt::format("{} names a process of this machine, and a guest cannot see those",
                            options.pid != 0 ? "-x" : "--target-namespaces"),
                "start the program in the guest with -c");
  }
  refuse(guest, {{"--cgroup", options.cgroup && runs && options.action == Action::run}},
         "a new guest has no cgroups; build with -p4, and give --cgroup to staprun where the cgroup is");
  refuse(guest, {background, bulk_run, rotation}, "the guest, and the files that it writes, end with the run");
  refuse(remote, {guest, {"-r", !options.kernel.empty()}, {"-a", is_foreign}}, "each host says which kernel it runs");
  refuse(remote, {bulk_run, daemon}, "build with -p4, and run staprun on the host");
  refuse(daemon, {{"-c", options.command.has_value()}}, "start the command yourself, and give -x its process ID");
  const Choice detached{"-F without -o", background.is_made && !daemon.is_made};
  const Choice flame_graph{"--flamegraph", options.flame_graph.has_value()};
  const Choice pprof{"--pprof", options.pprof_file.has_value()};
  for (const Choice& profile : {flame_graph, pprof}) {
    refuse(profile, {bulk}, "bulk files hold the output as it is; merge them with stap-merge");
    refuse(profile, {detached}, "give it to 'staprun -A'");
  }
  refuse({options.format == Format::json ? "--format=json" : "--format=ctf", options.format != Format::text},
         {bulk, flame_graph, pprof}, "that option takes what a script prints as text; use --format=text");
  const Choice metrics{"--metrics", options.metrics_address.has_value()};
  refuse(remote, {metrics}, "build with -p4, and give --metrics to staprun on each host");
  refuse(metrics, {detached}, "only a staprun that stays can serve them; add -o, or give it to 'staprun -A'");
  if (options.metrics_address) {
    const ListenAddress address = parse_metrics_address(*options.metrics_address);
    require(!guest.is_made || (address.port != 0 && !address.is_ipv6()), "a guest cannot serve --metrics there",
            "give it a port other than 0, and an IPv4 address or none");
  }
  refuse(privilege, {{"-g", options.sema.guru_mode}}, "guru mode can do anything, so it needs stapdev");
  refuse({"--runtime=user", !options.sema.backend.has_kernel},
         {bulk,
          {"--kprobe", !options.rule_scripts.empty()},
          detached,
          metrics,
          {"--sign-module", options.signing_key.has_value()},
          {"--target-namespaces", options.namespaces_pid != 0},
          {"--cgroup", options.cgroup.has_value()},
          {"--user", options.user.has_value()}},
         "it applies to kernel modules only");
  refuse({"--runtime=bpf", !options.sema.backend.is_compiled},
         {bulk, detached, {"--sign-module", options.signing_key.has_value()}, {"--user", options.user.has_value()}},
         "it applies to kernel modules only");
}

}  // namespace spile::driver
