#include "plan/hooks.hpp"

#include <algorithm>
#include <map>
#include <span>

#include "plan/register_use.hpp"

namespace spile::plan {
namespace {

/// Removing an image's hooks takes a long grace period, where kprobes share a short one.
constexpr size_t most_small_images = 4;
constexpr size_t fewest_in_large_image = 16;

Registers set_of(std::span<const int> members) {
  Registers registers;
  for (const int member : members) registers.set(member);
  return registers;
}

bool needs_kprobe(const ir::Probe& probe, const ir::Routine& handler, const RegisterUse& use,
                  const target::HookRegisters& kept, bool has_pools) {
  const Registers at_entry = set_of(kept.at_entry);
  const Registers at_return = set_of(kept.at_return);
  const auto& site = *probe.site.as<ir::KprobeSite>();
  // A kprobe can be disarmed and armed again without a grace period.
  if (!site.is_function_start || !site.anchor || probe.condition) return true;
  if (!site.is_return) return (use.of(handler.body) & ~at_entry).any();
  return has_pools || site.max_active != 0 || !site.stack_arguments ||
         site.stack_arguments > STP_MOST_STACK_ARGUMENTS || (use.of(handler.entry_body) & ~at_entry).any() ||
         (use.of(handler.body) & ~at_return).any();
}

struct Function {
  std::vector<ir::KprobeSite*> sites;
  bool needs_kprobe = false;
  bool has_return = false;
};

}  // namespace

void choose_hooks(ir::Program& program, const target::HookRegisters& kept, bool has_pools) {
  const auto is_kprobe = [](const ir::Probe& probe) { return probe.site.as<ir::KprobeSite>() != nullptr; };
  if (std::ranges::none_of(program.probes, is_kprobe)) return;
  const RegisterUse use(program, [](const ir::Native& native) { return (native.needs & ir::all_registers) != 0; });
  // The sites of one function share a hook, which keeps their handlers in the script's order.
  std::map<std::pair<std::string, std::string>, std::map<int64_t, Function>> images;
  for (ir::Probe& probe : program.probes) {
    auto* site = std::get_if<ir::KprobeSite>(&probe.site.details);
    if (!site || !site->anchor) continue;
    Function& function = images[{site->anchor->image, site->anchor->symbol}][site->offset];
    function.sites.push_back(site);
    function.needs_kprobe |= needs_kprobe(probe, program.routines[probe.handler], use, kept, has_pools);
    function.has_return |= site->is_return;
  }
  for (auto& [name, functions] : images) {
    if (images.size() > most_small_images && functions.size() < fewest_in_large_image && name.first != "kernel")
      continue;
    for (auto& [offset, function] : functions) {
      if (function.needs_kprobe) continue;
      for (ir::KprobeSite* site : function.sites)
        site->hook = function.has_return ? STP_HOOK_TRAMPOLINE : STP_HOOK_FTRACE;
    }
  }
}

bool uses_trampoline(const ir::Program& program) {
  return std::ranges::any_of(program.probes, [](const ir::Probe& probe) {
    const auto* site = probe.site.as<ir::KprobeSite>();
    return site && site->hook == STP_HOOK_TRAMPOLINE;
  });
}

}  // namespace spile::plan
