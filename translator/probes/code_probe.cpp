#include "probes/code_probe.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "debuginfo/calling_convention.hpp"
#include "debuginfo/dwarf_scope.hpp"
#include "debuginfo/pretty.hpp"

namespace spile::probes {
namespace {

using debuginfo::ObjectPtr;
using debuginfo::Piece;
using debuginfo::Place;
using debuginfo::Structures;
using debuginfo::Variable;
using Variables = std::vector<Variable>;

constexpr const char* register_advice = "read registers with returnval() or with long_arg(N) and its kin";

ir::Site with_names(ir::Site site, const CodeSite& code) {
  site.function = code.function;
  site.label = code.label;
  return site;
}

ObjectPtr listing_of(const std::string& name, Variables variables) {
  return debuginfo::make_text(name, [variables = std::move(variables)](debuginfo::Detail detail) {
    return debuginfo::print_variables(variables, detail);
  });
}

ir::Node either(std::optional<ir::Node> left, BinaryOperator op, ir::Node right) {
  return left ? ir::binary(op, std::move(*left), std::move(right)) : std::move(right);
}

std::string_view symbol_name(const CodeSite& code) {
  return code.image->symbols().function_containing(code.address).value_or(target::Symbol()).name;
}

/// Nothing if BTF does not describe the function.
std::optional<debuginfo::Signature> signature_from_btf(const CodeSite& code) {
  const auto* btf = code.image->btf();
  if (!btf) return std::nullopt;
  // BTF knows a function by only one of its names.
  std::optional<debuginfo::Signature> signature = btf->signature(code.function);
  return signature ? signature : btf->signature(std::string(without_suffix(symbol_name(code))));
}

/// Why BTF cannot be trusted on where the arguments are; empty if it can.
std::string doubt_about_btf(const CodeSite& code) {
  if (contains(symbol_name(code), "."))
    return fmt::format("belongs to '{}', an optimised copy that may take and return other values than BTF says",
                       symbol_name(code));
  const std::vector<target::Symbol> namesakes = code.image->symbols().named(code.function);
  const auto is_function = [](const target::Symbol& symbol) { return symbol.kind == target::SymbolKind::function; };
  if (std::count_if(namesakes.begin(), namesakes.end(), is_function) +
          code.image->symbols().matching(code.function + ".[ic][so][rn]*").size() >
      1) {
    return fmt::format("belongs to one of several functions named '{}', which BTF does not tell apart", code.function);
  }
  return {};
}

}  // namespace

std::optional<debuginfo::Signature> certain_signature(const CodeSite& code) {
  if (!code.instance) return doubt_about_btf(code).empty() ? signature_from_btf(code) : std::nullopt;
  // gcc makes a .constprop copy by dropping parameters, but may add some to other copies.
  const std::string_view name = symbol_name(code);
  const std::vector<std::string> suffixes = split(name.substr(without_suffix(name).size()), ".0123456789");
  const bool is_unchanged = suffixes.empty();
  if (!is_unchanged && suffixes != std::vector<std::string>{"constprop"}) return std::nullopt;
  debuginfo::Signature signature = debuginfo::signature_of(*code.image->dwarf(), *code.instance);
  return is_unchanged || debuginfo::words_on_stack(code.image->architecture(), signature) == 0
             ? std::optional(std::move(signature))
             : std::nullopt;
}

ObjectPtr site_label_object(const std::string& name) {
  return debuginfo::make_text(name, [](debuginfo::Detail /*detail*/) { return ir::site_label(); });
}

CodeProbe::CodeProbe(ir::Site site, CodeSite code, Moment moment, Diagnostics& diagnostics)
    : ImageProbe(with_names(std::move(site), code)),
      code_(std::move(code)),
      moment_(moment),
      diagnostics_(diagnostics) {}

Variables CodeProbe::parameters_from_btf() const {
  const std::optional<debuginfo::Signature> signature = signature_from_btf(code_);
  if (!signature) return {};
  const std::string doubt = doubt_about_btf(code_);
  const std::vector<Place> places =
      debuginfo::places_at_entry(image().architecture(), *signature, image().space(), Structures::refused);
  Variables variables;
  for (size_t i = 0; i < places.size(); i++) {
    if (signature->parameters[i].name.empty()) continue;
    variables.push_back(
        {.name = signature->parameters[i].name,
         .type = signature->parameters[i].type,
         .is_parameter = true,
         .locate = [place =
                        doubt.empty() ? places[i] : Place(image().space(), Piece::missing(doubt))] { return place; },
         .advice = [this] { return "DWARF would tell: " + image().dwarf_advice(); }});
  }
  return variables;
}

const Variables& CodeProbe::own_variables() const {
  if (variables_) return *variables_;
  Variables found = code_.instance
                        ? debuginfo::variables_at(*image().dwarf(), *code_.instance, code_.address, code_.view)
                        : parameters_from_btf();
  // Locals have no value yet when the call starts, and none any more when it has returned.
  if (moment_ != Moment::instruction)
    std::erase_if(found, [](const Variable& variable) { return !variable.is_parameter && !variable.is_static; });
  return variables_.emplace(std::move(found));
}

std::optional<Variables> CodeProbe::result() const {
  if (std::optional<Variables> results =
          code_.instance ? debuginfo::go_results(*image().dwarf(), *code_.instance) : std::nullopt)
    return results;
  const std::optional<debuginfo::Signature> signature =
      code_.instance ? debuginfo::signature_of(*image().dwarf(), *code_.instance) : signature_from_btf(code_);
  if (!signature) return std::nullopt;
  if (debuginfo::underlying(signature->result)->kind == debuginfo::Type::Kind::none) return Variables();
  Place place = debuginfo::place_of_result(image().architecture(), signature->result, image().space(),
                                           code_.instance ? Structures::placed : Structures::refused);
  if (const std::string doubt = code_.instance ? "" : doubt_about_btf(code_); !doubt.empty())
    place = {image().space(), Piece::missing(doubt)};
  return Variables{{.name = "return",
                    .type = signature->result,
                    .locate = [place] { return place; },
                    .advice = [] { return "returnval() gives the integer result register as it is"; }}};
}

Error CodeProbe::undescribed(const std::string& name) const {
  if (image().dwarf()) {
    return {"no-debug-information",
            fmt::format("'{}' cannot be found, as '{}' has no debug information", name, code_.function),
            register_advice};
  }
  Diagnostic diagnostic = image().lacks_dwarf(fmt::format("'{}' in '{}'", name, code_.function)).diagnostic();
  diagnostic.hint += fmt::format("; or {}", register_advice);
  return Error(std::move(diagnostic));
}

ObjectPtr CodeProbe::unknown_listing(const std::string& name) const {
  return debuginfo::make_text(name, [this, name](debuginfo::Detail /*detail*/) {
    diagnostics_.warning({.tag = "no-debug-information",
                          .message = fmt::format("{} is \"?\" in the functions of {} that have no debug information",
                                                 name, image().description()),
                          .hint = image().dwarf() ? register_advice : image().dwarf_advice()});
    return ir::string("?");
  });
}

ObjectPtr CodeProbe::result_object(const std::string& name) const {
  if (moment_ != Moment::after_return) {
    throw Error("unknown-variable", fmt::format("'{}' exists only in a .return probe", name),
                "add .return to the probe point");
  }
  const std::optional<Variables> returned = result();
  if (name == "$$return") return returned ? listing_of(name, *returned) : unknown_listing(name);
  if (!returned) throw undescribed(name);
  if (returned->empty()) {
    throw Error("unknown-variable", fmt::format("there is no '$return', as '{}' returns nothing", code_.function),
                "test for it with @defined($return)");
  }
  if (code_.instance && contains(symbol_name(code_), ".isra.")) {
    diagnostics_.warning(
        {.tag = "optimised-result",
         .message =
             "$return means nothing in an optimised copy of a function (NAME.isra.N) if no caller uses the result"});
  }
  return debuginfo::make_object(name, returned->front());
}

ObjectPtr CodeProbe::summary(const std::string& name) const {
  if (name == "$$name" && !code_.label.empty()) return site_label_object(name);
  if (moment_ == Moment::after_return || (name != "$$vars" && name != "$$parms" && name != "$$locals")) {
    throw Error("unknown-variable", fmt::format("{} has no variable '{}'", site().point, name),
                "there are $$parms, $$locals, $$vars and, in a .return probe, $$return");
  }
  if (!code_.instance && (name == "$$locals" || !signature_from_btf(code_))) return unknown_listing(name);
  Variables variables = own_variables();
  std::erase_if(variables,
                [&](const Variable& variable) { return name == (variable.is_parameter ? "$$locals" : "$$parms"); });
  return listing_of(name, std::move(variables));
}

ObjectPtr CodeProbe::variable(const std::string& name) const {
  if (name == "$return" || name == "$$return") return result_object(name);
  if (name.starts_with("$$")) return summary(name);
  const std::string bare = name.substr(1);
  if (moment_ == Moment::after_return && bare.starts_with("return")) {
    for (const Variable& later : result().value_or(Variables())) {
      if (later.name == bare) return debuginfo::make_object(name, later);
    }
  }
  for (const Variable& own : own_variables()) {
    if (own.name != bare) continue;
    if (moment_ != Moment::after_return || own.is_static) return debuginfo::make_object(name, own);
    throw Error("gone-at-return", fmt::format("'{}' is gone once '{}' has returned", name, code_.function),
                fmt::format("write @entry({})", name));
  }
  const bool is_visible = code_.instance ? image().dwarf()->is_visible(bare, *code_.instance)
                                         : image().symbols().find(bare).value_or(target::Symbol()).is_global;
  if (const std::optional<Variable> global =
          is_visible ? image().find_global(bare, "", code_.instance) : std::nullopt) {
    return debuginfo::make_object(name, *global);
  }
  if (!code_.instance && !signature_from_btf(code_)) throw undescribed(name);
  std::string hint = suggest_variable(own_variables(), name);
  if (!code_.instance)
    hint += fmt::format("{} locals and globals need DWARF: {}", hint.ends_with('?') ? " If not," : ";",
                        image().dwarf_advice());
  throw Error("unknown-variable", fmt::format("{} has no variable '{}'", site().point, name), hint);
}

std::vector<std::string> CodeProbe::list_variables() const {
  Variables variables = moment_ == Moment::after_return ? result().value_or(Variables()) : Variables();
  variables.insert(variables.end(), own_variables().begin(), own_variables().end());
  return describe(variables);
}

const DerivedProbe* CodeProbe::entry() const {
  if (moment_ == Moment::after_return && !entry_)
    entry_ = std::make_unique<CodeProbe>(site(), code_, Moment::before_call, diagnostics_);
  return entry_.get();
}

std::optional<ir::Node> CodeProbe::guard() const {
  const char* frame_address = image().space() == ir::Space::kernel ? "__stack_address" : "__user_stack_address";
  // The kernel's unwinder starts a return probe's stack in the function, and that for processes in its caller.
  const int64_t first_level = moment_ == Moment::after_return && image().space() == ir::Space::user ? 0 : 1;
  std::optional<ir::Node> all;
  for (size_t i = 0; i < code_.callers.size(); i++) {
    const ir::Node found =
        ir::call_native(frame_address, ir::Type::number, ir::list(ir::number(first_level + static_cast<int64_t>(i))));
    std::optional<ir::Node> any;
    for (const uint64_t address : code_.callers[i]) {
      if (image().refusal(address - 1, false).value_or(Refusal()).is_absent) continue;
      any = either(std::move(any), BinaryOperator::logical_or,
                   ir::binary(BinaryOperator::equal, found, image().address_of(address)));
    }
    all = either(std::move(all), BinaryOperator::logical_and, any.value_or(ir::number(0)));
  }
  return all;
}

ObjectPtr BareProbe::variable(const std::string& name) const {
  if (name == "$$name" && !site().label.empty()) return site_label_object(name);
  throw Error("unknown-variable",
              fmt::format("{} has no variable '{}', as it uses no debug information", site().point, name),
              register_advice);
}

}  // namespace spile::probes
