// kernel.function, kernel.statement, and the same for module("NAME").
#include <fmt/core.h>

#include "debuginfo/calling_convention.hpp"
#include "probes/code_probe.hpp"
#include "probes/families.hpp"
#include "probes/images.hpp"
#include "probes/kernel_hazards.hpp"
#include "probes/kernel_site.hpp"

namespace spile::probes {
namespace {

constexpr int64_t highest_max_active = 1 << 20;

DerivedProbes resolve(const Request& request, Targets& targets) {
  const auto moment = request.has("return") ? CodeProbe::Moment::after_return : CodeProbe::Moment::instruction;
  DerivedProbes probes;
  for (CodeSite& code : find_code(kernel_images_of(request, targets), request, targets)) {
    refuse_if_hazardous(code, targets);
    ir::Site site = kprobe_site(code, request, dynamic_cast<KernelSpaceImage&>(*code.image).point() + "." + code.point);
    probes.push_back(std::make_unique<CodeProbe>(std::move(site), std::move(code), moment, targets.diagnostics()));
  }
  return probes;
}

}  // namespace

std::vector<Image*> kernel_images_of(const Request& request, Targets& targets) {
  const std::optional<std::string> name = request.text("module");
  if (!name || name == "kernel") return {&targets.images().kernel()};
  const std::vector<Module*> modules = targets.images().modules(*name);
  return {modules.begin(), modules.end()};
}

ir::Site kprobe_site(const CodeSite& code, const Request& request, std::string point) {
  const int64_t max_active = request.number_within("maxactive", 1, highest_max_active, "bad-maxactive").value_or(0);
  try {
    const KernelSpaceImage::Position position = dynamic_cast<KernelSpaceImage&>(*code.image).position_of(code.address);
    const target::Symbol function = code.image->symbols().function_containing(code.address).value_or(target::Symbol());
    const bool is_function_start = function.address == code.address && !contains(function.name, ".cold");
    const std::optional<debuginfo::Signature> signature =
        request.has("return") ? certain_signature(code) : std::nullopt;
    return {
        ir::KprobeSite{.anchor = position.anchor,
                       .offset = position.offset,
                       .max_active = max_active,
                       .is_return = request.has("return"),
                       .is_function_start = is_function_start,
                       .may_be_refused = code.is_one_of_many,
                       .is_optional = request.is_optional,
                       .stack_arguments = signature ? debuginfo::words_on_stack(code.image->architecture(), *signature)
                                                    : std::nullopt},
        std::move(point), code.function};
  } catch (const debuginfo::Unavailable& unavailable) {
    throw Error("refused-function", fmt::format("'{}' {}", code.function, unavailable.why), "probe another function");
  }
}

void require_guru_mode(const Targets& targets, const std::string& what) {
  if (!targets.settings().guru_mode)
    throw Error("needs-guru", what + " needs guru mode, as nothing checks the address", "add -g");
}

DerivedProbes resolve_absolute_kprobe(const Request& request, Targets& targets) {
  require_guru_mode(targets, "a probe on an absolute address");
  const int64_t address = request.number("statement").value_or(0);
  ir::Site site{
      ir::KprobeSite{.offset = address, .is_optional = request.is_optional},
      fmt::format("{}.statement({:#x}).absolute", request.components[0].name, static_cast<uint64_t>(address))};
  return only<BareProbe>(std::move(site), targets.images().kernel(), false);
}

void add_kernel_function_probes(PatternTree& tree) {
  add_code_patterns(tree, "kernel", resolve, true);
  add_code_patterns(tree, "module(string)", resolve, true);
  tree.add("kernel.statement(long).absolute", resolve_absolute_kprobe);
}

}  // namespace spile::probes
