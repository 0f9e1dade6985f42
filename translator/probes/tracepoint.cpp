// kernel.trace("SYSTEM:NAME"). The arguments are those of the tracepoint's __traceiter_NAME function, and the
// event's recorded fields have the names that are left.
#include <fmt/core.h>

#include <algorithm>

#include "debuginfo/calling_convention.hpp"
#include "debuginfo/dwarf_scope.hpp"
#include "probes/code_probe.hpp"
#include "probes/families.hpp"
#include "probes/images.hpp"
#include "probes/trace_fields.hpp"

namespace spile::probes {
namespace {

using debuginfo::Variable;
using target::Tracepoint;
using Tracepoints = std::vector<Tracepoint>;

class TracepointProbe : public ImageProbe {
 public:
  TracepointProbe(ir::Site site, Tracepoint tracepoint, Image& image, std::optional<std::vector<Variable>> arguments)
      : ImageProbe(std::move(site)),
        tracepoint_(std::move(tracepoint)),
        image_(image),
        arguments_(std::move(arguments)) {}

  debuginfo::ObjectPtr variable(const std::string& name) const override {
    if (name == "$$name") return site_label_object(name);
    if (name == "$$system")
      return debuginfo::make_text(name, [](debuginfo::Detail /*detail*/) { return ir::site_group(); });
    if (!arguments_) throw image_.lacks_dwarf(fmt::format("without BTF, '{}'", name));
    if (name.starts_with("$$") || is_argument(name.substr(1))) return variable_among(*arguments_, name, site());
    // The fields' names are there for the hint.
    std::vector<Variable> all = *arguments_;
    for (const TraceField& field : fields()) {
      if ("$" + field.name == name) return field.object;
      all.push_back({.name = field.name});
    }
    return variable_among(all, name, site());
  }

  std::vector<std::string> list_variables() const override {
    if (!arguments_) return {};
    std::vector<std::string> variables = describe(*arguments_);
    for (const TraceField& field : fields())
      variables.push_back(fmt::format("${}:{}", field.name, field.object->type_name()));
    return variables;
  }
  Image& image() const override { return image_; }

 private:
  bool is_argument(const std::string& name) const {
    return std::ranges::any_of(*arguments_, [&](const Variable& argument) { return argument.name == name; });
  }

  std::vector<TraceField> fields() const {
    std::vector<TraceField> fields = fields_of(tracepoint_, image_);
    std::erase_if(fields, [&](const TraceField& field) { return is_argument(field.name); });
    return fields;
  }

  Tracepoint tracepoint_;
  Image& image_;
  std::optional<std::vector<Variable>> arguments_;
};

std::optional<debuginfo::Signature> callback_of(const Tracepoint& tracepoint, Image& image) {
  const std::string function = "__traceiter_" + tracepoint.name;
  if (auto signature = image.btf() ? image.btf()->signature(function) : std::nullopt) return signature;
  const std::optional<target::Symbol> symbol = image.symbols().find(function);
  const debuginfo::Instance* instance =
      symbol && image.dwarf() ? image.dwarf()->index().instance_containing(symbol->address) : nullptr;
  if (!instance) return std::nullopt;
  return debuginfo::signature_of(*image.dwarf(), *instance);
}

std::string full_name(const Tracepoint& tracepoint) {
  return tracepoint.system.empty() ? tracepoint.name : tracepoint.system + ":" + tracepoint.name;
}

std::unique_ptr<DerivedProbe> probe_on(const Tracepoint& tracepoint, Image& image, const std::string& owner) {
  ir::TracepointSite details{};
  if (!tracepoint.module.empty()) details.module = tracepoint.module;
  std::optional<std::vector<Variable>> arguments;
  if (const std::optional<debuginfo::Signature> callback = callback_of(tracepoint, image)) {
    const debuginfo::TracepointArguments saved = debuginfo::places_in_tracepoint(image.architecture(), *callback);
    details.argument_count = saved.word_count;
    arguments.emplace();
    for (size_t i = 0; i < saved.places.size(); i++) {
      const debuginfo::Parameter& parameter = callback->parameters[i + 1];
      arguments->push_back(
          {.name = parameter.name, .type = parameter.type, .is_parameter = true, .locate = [place = saved.places[i]] {
             return place;
           }});
    }
  }
  ir::Site site{.details = std::move(details),
                .point = fmt::format("{}.trace({})", owner, c_quote(full_name(tracepoint))),
                .label = tracepoint.name,
                .group = tracepoint.system};
  return std::make_unique<TracepointProbe>(std::move(site), tracepoint, image, std::move(arguments));
}

class TracePattern {
 public:
  explicit TracePattern(const Request& request) : text_(request.text("trace").value_or("")) {
    const size_t colon = text_.find(':');
    system_ = colon == std::string::npos ? "*" : text_.substr(0, colon);
    name_ = colon == std::string::npos ? text_ : text_.substr(colon + 1);
  }

  bool accepts(const Tracepoint& tracepoint) const {
    return glob_match(name_, tracepoint.name) && glob_match(system_, tracepoint.system);
  }
  /// Whether a match in the kernel rules out others in modules.
  bool is_specific() const { return !has_wildcard(name_); }

  Error no_match(const Request& request, const Tracepoints& all, const std::string& searched) const {
    NearNames near(name_);
    std::string hint;
    for (const Tracepoint& tracepoint : all) {
      near.consider(tracepoint.name);
      if (tracepoint.name == name_) hint = fmt::format("did you mean '{}'?", full_name(tracepoint));
    }
    if (system_ == "syscalls" || name_.starts_with("sys_enter_") || name_.starts_with("sys_exit_")) {
      hint = "all system calls share the tracepoints sys_enter and sys_exit; probe syscall.NAME for one of them";
    }
    return {"no-match", fmt::format("no match for {} among the tracepoints of {}", request.point(), searched),
            hint.empty() ? near.hint("stap -l 'kernel.trace(\"*\")' lists them") : hint};
  }

 private:
  std::string text_;
  std::string system_;
  std::string name_;
};

DerivedProbes resolve_in_kernel(const Request& request, Targets& targets) {
  const TracePattern pattern(request);
  Kernel& kernel = targets.images().kernel();
  Tracepoints all = kernel.tracepoints();
  if (!pattern.is_specific() ||
      std::none_of(all.begin(), all.end(), [&](const Tracepoint& one) { return pattern.accepts(one); })) {
    const Tracepoints more = kernel.module_catalogue().tracepoints();
    all.insert(all.end(), more.begin(), more.end());
  }
  DerivedProbes probes;
  for (const Tracepoint& tracepoint : all) {
    if (!pattern.accepts(tracepoint)) continue;
    Image* image = &kernel;
    if (!tracepoint.module.empty()) image = targets.images().modules(tracepoint.module).front();
    probes.push_back(probe_on(tracepoint, *image, "kernel"));
  }
  if (probes.empty()) throw pattern.no_match(request, all, kernel.description() + " and its modules");
  return probes;
}

DerivedProbes resolve_in_modules(const Request& request, Targets& targets) {
  const std::string name = request.text("module").value_or("");
  if (name == "kernel") return resolve_in_kernel(request, targets);
  const TracePattern pattern(request);
  Tracepoints all;
  DerivedProbes probes;
  for (Module* module : targets.images().modules(name)) {
    for (const Tracepoint& tracepoint : module->tracepoints()) {
      all.push_back(tracepoint);
      if (pattern.accepts(tracepoint)) probes.push_back(probe_on(tracepoint, *module, module->point()));
    }
  }
  if (probes.empty()) throw pattern.no_match(request, all, "module " + name);
  return probes;
}

DerivedProbes refuse_marker(const Request& /*request*/, Targets& /*targets*/) {
  throw Error("no-kernel-markers", "kernel.mark cannot be probed: tracepoints replaced markers in Linux 2.6.32",
              "use kernel.trace(\"NAME\"); stap -L 'kernel.trace(\"*\")' lists them");
}

}  // namespace

void add_tracepoint_probes(PatternTree& tree) {
  tree.add("kernel.trace(string)", resolve_in_kernel);
  tree.add("module(string).trace(string)", resolve_in_modules);
  tree.add("kernel.mark(string)", refuse_marker);
  tree.add("kernel.mark(string).format(string)", refuse_marker);
}

}  // namespace spile::probes
