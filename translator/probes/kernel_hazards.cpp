#include "probes/kernel_hazards.hpp"

#include <fmt/core.h>

#include <array>

#include "base/text.hpp"
#include "probes/images.hpp"
#include "probes/kernel_images.hpp"

namespace spile::probes {
namespace {

struct Hazard {
  const char* why;
  const char* patterns;
};

constexpr std::array hazards = {
    Hazard{
        "is copied or called by ftrace's trampolines, which a breakpoint in it breaks",
        "__fentry__ ftrace_caller ftrace_regs_caller ftrace_common ftrace_graph_caller ftrace_stub* return_to_handler"},
    Hazard{"runs while a CPU that is starting or waking cannot yet take a breakpoint",
           "*startup_64* start_cpu0 verify_cpu sev_verify_cbit early_setup_idt set_bringup_idt_handler setup_ghcb "
           "start_secondary cr4_init cr4_set_bits cr4_update_irqsoff cpu_init cpu_init_secondary "
           "cpu_init_exception_handling load_percpu_segment switch_to_new_gdt load_*_gdt load_idt load_current_idt "
           "native_load_[gi]dt native_load_tr_desc native_write_gdt_entry native_write_cr[034] native_write_msr memset "
           "wakeup_long64 do_suspend_lowlevel restore_processor_state "
           "*primary_switch* __secondary_switched secondary_start_kernel *cpu_resume cpu_do_resume __cpu_suspend_exit"},
    Hazard{"runs from a copy, while kexec replaces the kernel",
           "relocate_kernel relocate_range identity_mapped virtual_mapped swap_pages arm64_relocate_new_kernel "
           "cpu_soft_restart"},
    Hazard{"halts the CPU, which a breakpoint's single step does with interrupts off", "native_halt native_safe_halt"},
};

/// Null if there is none.
const Hazard* hazard_in(const target::Symbol& function) {
  const std::string name(without_suffix(function.name));
  for (const Hazard& hazard : hazards) {
    for (const std::string& pattern : split(hazard.patterns, " ")) {
      if (glob_match(pattern, name)) return &hazard;
    }
  }
  return nullptr;
}

}  // namespace

void refuse_if_hazardous(const CodeSite& code, Targets& targets) {
  if (code.is_one_of_many || targets.settings().guru_mode || code.image != &targets.images().kernel()) return;
  const target::SymbolTable& symbols = code.image->symbols();
  const std::optional<target::Symbol> function = symbols.function_containing(code.address);
  if (!function) return;
  for (const target::Symbol& alias : symbols.at(function->address)) {
    const Hazard* hazard = hazard_in(alias);
    if (!hazard) continue;
    throw Error("needs-guru",
                fmt::format("a probe in '{}' can crash the kernel: it {}", without_suffix(alias.name), hazard->why),
                "probe a caller or a tracepoint, or add -g to take the risk");
  }
}

std::string hazardous_functions(Targets& targets) {
  const target::SymbolTable& symbols = targets.images().kernel().symbols();
  std::string names = " ";
  for (const Hazard& hazard : hazards) {
    for (const std::string& pattern : split(hazard.patterns, " ")) {
      for (const target::Symbol& symbol : symbols.matching(pattern + "*")) {
        if (!hazard_in(symbol)) continue;
        for (const target::Symbol& alias : symbols.at(symbol.address)) names.append(alias.name).append(" ");
      }
    }
  }
  return names;
}

}  // namespace spile::probes
