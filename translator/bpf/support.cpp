// What --runtime=bpf refuses, and why.
#include <fmt/core.h>

#include <map>
#include <set>

#include "bpf/generate.hpp"
#include "bpf/user_returns.hpp"
#include "bpf/writer.hpp"
#include "ir/build.hpp"

namespace spile::bpf {
namespace {

constexpr const char* use_a_module = "leave out --runtime=bpf, to run the script as a module";

Diagnostic refusal(const std::string& what, const std::string& why, const Location& where) {
  return {"bpf-lacks", fmt::format("--runtime=bpf cannot {}: {}", what, why), where, use_a_module};
}

std::string why_not(const ir::Native& native) {
  static const std::map<std::string_view, const char*> reasons{
      {"__ftrace", "BPF cannot write a plain line to the kernel's trace"},
      {"__set_argument", "BPF may write to no register"},
      {"__thread_pointer", "BPF cannot read this processor's thread register"},
      {"__vector_register", "BPF cannot read the vector registers"},
      {"addr_to_node", "BPF cannot look up the page of an address"},
      {"get_cycles", "BPF cannot read the processor's cycle counter"},
      {"module_size", "there is no module"}};
  if (const auto reason = reasons.find(native.name); reason != reasons.end()) return reason->second;
  if ((native.effects & ir::needs_guru) != 0) return "the kernel lets no BPF program do that";
  return "that runtime does not have it";
}

/// staprun itself uses the others.
bool needs_file(const ir::ProcfsSite& file) {
  return file.is_write ? file.path != "__stdin" && file.path != "__stdin_line" : file.path != "__prometheus";
}

std::optional<Diagnostic> check(const ir::Node& node, const RuntimeObjects& runtime) {
  const ir::Native* operation = ir::operation_of(node);
  if (!operation) return std::nullopt;
  const std::string_view name = operation->name;
  const bool writes = node.is(ir::Primitive::store) || name == "__write_integer" || name == "__write_string";
  const bool writes_kernel = writes && node.operands[0].number != static_cast<int64_t>(ir::Space::user);
  if (writes_kernel || node.is(ir::Primitive::write_register) || node.is(ir::Primitive::write_argument))
    return refusal("change this variable", "BPF may write to no register, and to none of the kernel's memory",
                   node.where);
  // The runtime shares that one with modules, but here it would change only a copy.
  if (name != "__set_argument" && runtime.find(symbol_for(node, runtime))) return std::nullopt;
  return refusal(operation->is_implicit ? "compute this expression" : fmt::format("call {}()", operation->name),
                 why_not(*operation), node.where);
}

}  // namespace

void check_support(const ir::Program& program, const emit::Options& options, const RuntimeObjects& runtime,
                   Diagnostics& diagnostics) {
  if (options.privilege == STP_PRIVILEGE_STAPUSR)
    diagnostics.error(refusal("keep to --privilege=stapusr", "it does not check who owns a process", {}));
  check_user_returns(program, diagnostics);
  for (const ir::EmbeddedCode& block : program.embedded_blocks)
    diagnostics.error(refusal("run embedded C", "it has no C compiler", block.where));
  std::set<std::string> families;
  for (const ir::Probe& probe : program.probes) {
    const char* family = probe.site.family().name;
    if (family && families.insert(family).second && runtime.symbols_like(fmt::format("stp_bpf_on_{}", family)).empty())
      diagnostics.error(refusal("probe " + probe.site.point, fmt::format("it has no {} probes", family), probe.where));
  }
  for (const ir::Probe& probe : program.probes) {
    if (const auto* file = probe.site.as<ir::ProcfsSite>(); file && needs_file(*file)) {
      diagnostics.error(refusal("probe " + probe.site.point,
                                "BPF can make no file in /proc; use input.line or prometheus", probe.where));
    }
    const auto* process = probe.site.as<ir::ProcessSite>();
    if (process && (process->event == STP_PROCESS_INSTRUCTION || process->event == STP_PROCESS_BLOCK))
      diagnostics.error(
          refusal("probe " + probe.site.point, "BPF cannot make a thread take single steps", probe.where));
    const auto* perf = probe.site.as<ir::PerfSite>();
    if (perf && perf->counter)
      diagnostics.error(refusal("probe " + probe.site.point, "it has no counters for @perf", probe.where));
  }
  for (const ir::Routine& routine : program.routines) {
    if (!routine.is_used) continue;
    if (routine.kind == ir::Routine::Kind::embedded_function)
      diagnostics.error(program.with_trail(refusal("run embedded C", "it has no C compiler", routine.where), routine));
    ir::walk_routine(routine, [&](const ir::Node& node) {
      if (const std::optional<Diagnostic> refused = check(node, runtime))
        diagnostics.error(program.with_trail(*refused, routine));
    });
  }
}

}  // namespace spile::bpf
