#include "target/kernel_support.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/diagnostics.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace spile::target {
namespace {

constexpr const char* other_places = "try the script in a guest with --vm, or use --runtime=user";

constexpr const char* false_prototypes =
    "it checks the type of every indirect call, and would trap in the runtime's callbacks for tracepoints";

/// A module would compile for a kernel with one of these, and could then hang or crash it.
constexpr std::array<std::pair<const char*, const char*>, 3> hazards{
    {{"CONFIG_PREEMPT_RT", "its locks and its allocator may sleep, and handlers run with interrupts off"},
     {"CONFIG_CFI_CLANG", false_prototypes},
     {"CONFIG_CFI", false_prototypes}}};

}  // namespace

const std::vector<RuntimePart>& runtime_parts() {
  static const std::vector<RuntimePart> parts = {
      {"KPROBE",
       "probes in kernel code",
       {"CONFIG_KPROBES", "CONFIG_KRETPROBES"},
       {"register_kprobe", "register_kretprobe"},
       {"probes/kprobe", "probes/single_kprobe", "probes/ftrace_filter"}},
      {"BULK",
       "function entries through ftrace",
       {"CONFIG_KPROBES", "CONFIG_KRETPROBES", "CONFIG_DYNAMIC_FTRACE_WITH_REGS or CONFIG_DYNAMIC_FTRACE_WITH_ARGS"},
       {"register_ftrace_function", "ftrace_set_filter_ip"},
       {"probes/bulk", "probes/function_hooks", "probes/function_entries"}},
      {"TRAMPOLINE",
       "returns with no pool",
       {"CONFIG_KPROBES", "CONFIG_KRETPROBES", "CONFIG_DYNAMIC_FTRACE_WITH_DIRECT_CALLS"},
       {"register_ftrace_direct", "ftrace_set_filter_ips", "__symbol_get"},
       {"probes/trampoline", "keeper/keeper"}},
      {"TRACEPOINT", "tracepoints", {"CONFIG_TRACEPOINTS"}, {"for_each_kernel_tracepoint"}, {"probes/tracepoint"}},
      {"TRACE_RECORD",
       "the recorded fields of tracepoints",
       {"CONFIG_EVENT_TRACING"},
       {"trace_get_event_file"},
       {"natives/trace_record"}},
      {"SYSCALL",
       "system call probes",
       {"CONFIG_TRACEPOINTS"},
       {"for_each_kernel_tracepoint"},
       {"probes/syscall", "probes/syscall_functions"}},
      {"PERF",
       "perf events, timer.profile and watchpoints",
       {"CONFIG_PERF_EVENTS"},
       {"perf_event_create_kernel_counter"},
       {"probes/perf"}},
      {"NETFILTER", "netfilter probes", {"CONFIG_NETFILTER"}, {"nf_register_net_hook"}, {"probes/netfilter"}},
      {"UPROBE",
       "probes in programs",
       {"CONFIG_UPROBES", "CONFIG_TRACEPOINTS"},
       {"uprobe_register", "for_each_kernel_tracepoint"},
       {"probes/uprobe", "probes/uprobe_calls", "userspace/calls", "userspace/landings"}},
      {"PROCESS",
       "probes on the life of processes",
       {"CONFIG_TRACEPOINTS"},
       {"for_each_kernel_tracepoint"},
       {"probes/process", "probes/process_sleepers"}},
      {"STEP",
       "single steps",
       {"CONFIG_TRACEPOINTS", "CONFIG_X86"},
       {"for_each_kernel_tracepoint"},
       {"probes/process_step"}},
  };
  return parts;
}

KernelSupport::KernelSupport(const KernelFiles& kernel)
    : release_(kernel.release),
      config_(kernel.config()),
      exports_(try_read_file(kernel.build_directory + "/Module.symvers").value_or("")) {}

bool KernelSupport::exports(std::string_view symbol) const {
  return exports_.empty() || contains(exports_, fmt::format("\t{}\tvmlinux\t", symbol));
}

std::optional<std::string> KernelSupport::lack_of(const RuntimePart& part) const {
  const auto is_set = [this](const std::string& option) { return config_value(config_, option) == "y"; };
  for (const std::string_view choices : part.options) {
    if (!config_.empty() && std::ranges::none_of(split(choices, " "), is_set))
      return fmt::format("was built without {}", choices);
  }
  for (const std::string_view symbol : part.exports) {
    if (!exports(symbol)) return fmt::format("does not export {}", symbol);
  }
  return std::nullopt;
}

void KernelSupport::require(std::string_view part, const std::string& point) const {
  const RuntimePart& needed = *std::ranges::find(runtime_parts(), part, &RuntimePart::name);
  if (parts_found_.contains(&needed)) return;
  if (const std::optional<std::string> lack = lack_of(needed)) {
    throw Error(
        "kernel-lacks",
        fmt::format("{} cannot be probed: Linux {} {}, which {} need", point, release_, *lack, needed.description),
        "use another kind of probe, boot a kernel that has it, or try the script in a guest with --vm");
  }
  parts_found_.insert(&needed);
}

void KernelSupport::require_core() const {
  for (const auto& [option, reason] : hazards) {
    if (config_value(config_, option) != "y") continue;
    throw Error("unsafe-kernel",
                fmt::format("Linux {} has {}, and cannot be probed safely: {}", release_, option, reason),
                fmt::format("boot a kernel without that option, {}", other_places));
  }
  RuntimePart core{
      .options = {"CONFIG_MODULES", "CONFIG_MODULE_UNLOAD", "CONFIG_PROC_FS", "CONFIG_KALLSYMS", "CONFIG_SMP"}};
  // Only then can a module find the bounds of an interrupt's stack.
  if (config_value(config_, "CONFIG_ARM64") == "y") core.options.emplace_back("CONFIG_VMAP_STACK");
  if (const std::optional<std::string> lack = lack_of(core)) {
    throw Error("kernel-lacks", fmt::format("Linux {} {}, which every script needs", release_, *lack),
                fmt::format("boot a kernel that has it, use --runtime=bpf, {}", other_places));
  }
}

}  // namespace spile::target
