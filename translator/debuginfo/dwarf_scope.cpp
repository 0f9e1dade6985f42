#include "debuginfo/dwarf_scope.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "debuginfo/arch/i386_regparm.hpp"
#include "debuginfo/calling_convention.hpp"
#include "debuginfo/dwarf_code.hpp"
#include "debuginfo/dwarf_location.hpp"
#include "debuginfo/dwarf_thread_locals.hpp"
#include "debuginfo/dwarf_types.hpp"
#include "debuginfo/go_convention.hpp"
#include "target/go_code.hpp"

namespace spile::debuginfo {
namespace {

constexpr size_t max_lines_suggested = 6;

std::vector<Entry> children_with_tag(const Entry& scope, int tag) {
  std::vector<Entry> found;
  for (const Entry& child : scope.children()) {
    if (child.tag() == tag && !child.has_own(DW_AT_declaration)) found.push_back(child);
    if (child.tag() != DW_TAG_GNU_formal_parameter_pack) continue;
    for (const Entry& packed : child.children()) {
      if (packed.tag() == tag) found.push_back(packed);
    }
  }
  return found;
}

/// A copy of a function lists only what it has places for, in any order. The abstract function has the rest.
std::vector<Entry> declared_in(const Entry& scope, int tag) {
  std::vector<Entry> concrete = children_with_tag(scope, tag);
  const std::optional<Entry> abstract = scope.own_reference(DW_AT_abstract_origin);
  if (!abstract) return concrete;
  std::vector<Entry> entries;
  for (const Entry& declared : children_with_tag(*abstract, tag)) {
    const auto copy = std::find_if(concrete.begin(), concrete.end(), [&](const Entry& entry) {
      return entry.origin().identity() == declared.origin().identity();
    });
    entries.push_back(copy == concrete.end() ? declared : *copy);
    if (copy != concrete.end()) concrete.erase(copy);
  }
  entries.insert(entries.end(), concrete.begin(), concrete.end());
  return entries;
}

/// Innermost first.
void add_locals(const Entry& scope, uint64_t pc, int depth, std::vector<Entry>& locals) {
  for (const Entry& block : scope.children()) {
    if (block.tag() != DW_TAG_lexical_block || depth > max_entry_depth) continue;
    if (block.holds(pc)) add_locals(block, pc, depth + 1, locals);
  }
  const std::vector<Entry> own = declared_in(scope, DW_TAG_variable);
  locals.insert(locals.end(), own.begin(), own.end());
}

bool is_static(const Entry& local, const DwarfInfo& info) {
  const std::optional<Dwarf_Attribute> location = local.attribute(DW_AT_location);
  if (!location) return undescribed_thread_offset(local, info).has_value();
  const std::optional<Expression> expression = expression_at(*location, 0);
  if (!expression || expression->is_from_list) return false;
  const uint8_t last = expression->ops.back().atom;
  return last == DW_OP_addr || last == DW_OP_addrx || last == DW_OP_form_tls_address ||
         last == DW_OP_GNU_push_tls_address;
}

/// Compilers change how a function is called when they can see all its callers. gcc then renames it, and clang does
/// not.
bool follows_convention(const DwarfInfo& info, const Instance& instance, const Entry& function) {
  const DwarfIndex::Unit& unit = info.index().unit_of(instance);
  const std::optional<target::Symbol> symbol = info.binary().symbols().function_containing(instance.address);
  return unit.is_c_family && symbol && !contains(symbol->name, ".") &&
         function.number(DW_AT_calling_convention).value_or(DW_CC_normal) == DW_CC_normal &&
         !(unit.is_from_clang && unit.is_optimised && !function.flag(DW_AT_external));
}

bool is_in_go(const Entry& function) {
  return function.unit().number(DW_AT_language) == DW_LANG_Go;
}

/// Go describes a function's results as parameters of a special kind.
bool is_go_result(const Entry& parameter) {
  return parameter.flag(DW_AT_variable_parameter);
}

std::vector<Entry> parameters_of(const Entry& function) {
  std::vector<Entry> entries = declared_in(function, DW_TAG_formal_parameter);
  if (is_in_go(function)) std::erase_if(entries, is_go_result);
  return entries;
}

/// Those of a function that defers a call may be described twice.
std::vector<Entry> go_result_entries(const Entry& function) {
  std::vector<Entry> entries = declared_in(function, DW_TAG_formal_parameter);
  std::set<std::string> names;
  std::erase_if(entries,
                [&](const Entry& entry) { return !is_go_result(entry) || !names.insert(entry.name()).second; });
  return entries;
}

struct GoCall {
  GoPlaces places;
  /// DWARF leaves out parameters that have no name, though they take their places like the others.
  bool is_complete;
};

GoCall go_call(const DwarfInfo& info, const Instance& instance) {
  const Entry function = info.entry(instance.entry);
  const auto types_of = [&](const std::vector<Entry>& entries) {
    std::vector<TypePtr> types;
    types.reserve(entries.size());
    for (const Entry& entry : entries) types.push_back(type_of(entry, info.binary()));
    return types;
  };
  const target::SymbolTable& symbols = info.binary().symbols();
  const bool uses_registers =
      contains(function.unit().text(DW_AT_producer), "regabi") &&
      !symbols.function_containing(instance.address).value_or(target::Symbol()).name.ends_with(".abi0");
  GoPlaces places = go_places(info.binary().abi(), types_of(parameters_of(function)),
                              types_of(go_result_entries(function)), uses_registers);
  const bool is_complete = target::go_argument_bytes(info.code(), symbols, instance.address) == places.argument_bytes;
  return {std::move(places), is_complete};
}

constexpr const char* after_unnamed_parameter = "may follow a parameter that has no name, so its place is not known";

class Scope {
 public:
  Scope(const DwarfInfo& info, const Instance& instance, uint64_t pc, std::optional<uint32_t> view)
      : info_(info),
        instance_(instance),
        function_(info.entry(instance.entry)),
        entry_(function_.entry_address().value_or(instance.address)),
        frame_{info, info.entry({instance.entry.unit, instance.outer_offset}), pc} {
    // What comes before a function's DWARF starts moves no variable.
    if (pc == instance.address) frame_.pc = entry_;
    const auto entry_view = static_cast<uint32_t>(function_.number(DW_AT_GNU_entry_view).value_or(0));
    frame_.view = view.value_or(frame_.pc == entry_ ? entry_view : last_view);
  }

  const Entry& function() const { return function_; }

  Place locate_parameter(const Entry& parameter, size_t position) const {
    if (instance_.is_inlined() || frame_.pc != entry_ || parameter.attribute(DW_AT_const_value))
      return locate(parameter, frame_);
    if (is_in_go(function_)) return locate_go_parameter(position);
    // A single location for the whole function is only true once the prologue has run.
    const std::optional<Expression> expression = location_of(parameter, frame_);
    const auto is_frame_address = [&](const Dwarf_Op& op) { return is_in_frame(op, info_.binary().abi()); };
    const bool uses_frame = expression && std::ranges::any_of(expression->ops, is_frame_address);
    Place described = locate(parameter, frame_);
    const uint64_t bits = size_of(type_of(parameter, info_.binary())).value_or(0) * byte_bits;
    // clang has no views, so its first location may already include the function's first statements.
    const bool is_from_clang = info_.index().unit_of(instance_).is_from_clang;
    if (expression && expression->is_from_list && !uses_frame && !is_from_clang && described.covers(bits))
      return described;

    // clang's callers need not pass what the function ignores.
    const bool may_be_unset = !expression && is_from_clang && info_.index().unit_of(instance_).is_optimised;
    std::string why = "is not in its place yet at the function's first instruction";
    if (!may_be_unset && follows_convention(info_, instance_, function_) && !may_have_hidden_registers()) {
      Place passed = places_at_entry(info_.binary().architecture(), signature_of(info_, instance_), described.space(),
                                     Structures::placed)
                         .at(position);
      why = passed.why_missing();
      if (why.empty()) return passed;
    }
    if (uses_frame && !is_in_callers_frame(expression.value())) return {described.space(), Piece::missing(why)};
    return described;
  }

  Place locate_local(const Entry& local) const { return locate(local, frame_); }

  std::string advice(const Entry& variable) const {
    const DwarfIndex::Function& function = info_.index().function_of(instance_);
    std::vector<Statement> live = first_statements(info_, instance_);
    uint32_t here = function.line;
    for (const Statement& statement : live) here = statement.address == frame_.pc ? statement.line : here;
    std::erase_if(live, [&](const Statement& statement) {
      return statement.address == frame_.pc ||
             !locate(variable, {info_, frame_.function, statement.address, nullptr, statement.view})
                  .why_missing()
                  .empty();
    });
    if (live.empty())
      return fmt::format("no line of this copy of '{}' has it; test for it with @defined()", function_.name());
    const auto distance = [&](const Statement& statement) { return std::abs(int64_t{statement.line} - here); };
    std::stable_sort(live.begin(), live.end(), [&](const auto& a, const auto& b) { return distance(a) < distance(b); });
    std::set<uint32_t> nearest;
    for (size_t i = 0; i < std::min(live.size(), max_lines_suggested); i++) nearest.insert(live[i].line);
    std::vector<std::string> lines;
    for (const uint32_t line : nearest) lines.push_back(std::to_string(line));
    return fmt::format("it is live at line{} {}; probe statement(\"{}@{}:{}\")", lines.size() > 1 ? "s" : "",
                       join(lines, ", "), function_.name(), base_name(info_.index().text(function.file)),
                       live.front().line);
  }

 private:
  bool may_have_hidden_registers() const {
    return info_.binary().abi().argument_registers.empty() &&
           !takes_arguments_on_stack(frame_, instance_, parameters_of(function_));
  }

  Place locate_go_parameter(size_t position) const {
    const std::vector<Entry> parameters = parameters_of(function_);
    GoCall call = go_call(info_, instance_);
    // One that is small may hide in padding, but it moves the registers of those after it.
    for (size_t i = 0; i < parameters.size(); i++) {
      const std::optional<int> described = locate(parameters[i], frame_).first_register();
      const std::optional<int> passed = call.places.parameters[i].first_register();
      if (described && passed && described != passed) call.is_complete = false;
    }
    if (call.is_complete) return call.places.parameters.at(position);
    Place described = locate(parameters.at(position), frame_);
    return described.first_register() ? described : Place(ir::Space::user, Piece::missing(after_unnamed_parameter));
  }

  bool is_in_callers_frame(const Expression& expression) const {
    const std::optional<Dwarf_Attribute> base = function_.attribute(DW_AT_frame_base);
    if (!base) return false;
    const std::optional<Expression> base_expression = expression_at(*base, frame_.pc);
    return base_expression && base_expression->ops[0].atom == DW_OP_call_frame_cfa &&
           (expression.is_from_list ||
            (expression.ops[0].atom == DW_OP_fbreg && static_cast<int64_t>(expression.ops[0].number) >= 0));
  }

  const DwarfInfo& info_;
  const Instance& instance_;
  Entry function_;
  uint64_t entry_;
  Frame frame_;
};

}  // namespace

std::vector<Variable> variables_at(const DwarfInfo& info, const Instance& instance, uint64_t pc,
                                   std::optional<uint32_t> view) {
  const auto scope = std::make_shared<const Scope>(info, instance, pc, view);
  std::set<std::string> names = {""};
  const auto describe = [&](const Entry& entry) {
    return Variable{.name = entry.name(), .type = type_of(entry, info.binary()), .advice = [scope, entry] {
                      return scope->advice(entry);
                    }};
  };

  std::vector<Entry> entries;
  add_locals(scope->function(), pc, 0, entries);
  for (const Entry& result :
       is_in_go(scope->function()) ? go_result_entries(scope->function()) : std::vector<Entry>()) {
    if (result.name()[0] != '~') entries.push_back(result);
  }
  std::vector<Variable> locals;
  for (const Entry& entry : entries) {
    if (entry.flag(DW_AT_artificial) || !names.insert(entry.name()).second) continue;
    locals.push_back(describe(entry));
    locals.back().is_static = is_static(entry, info);
    locals.back().locate = [scope, entry] { return scope->locate_local(entry); };
  }

  entries = parameters_of(scope->function());
  std::vector<Variable> variables;
  for (size_t i = 0; i < entries.size(); i++) {
    if (!names.insert(entries[i].name()).second) continue;
    variables.push_back(describe(entries[i]));
    variables.back().is_parameter = true;
    variables.back().locate = [scope, entry = entries[i], i] { return scope->locate_parameter(entry, i); };
  }
  variables.insert(variables.end(), locals.begin(), locals.end());
  return variables;
}

std::optional<std::vector<Variable>> go_results(const DwarfInfo& info, const Instance& instance) {
  const Entry function = info.entry(instance.entry);
  if (!is_in_go(function)) return std::nullopt;
  const GoCall call = go_call(info, instance);
  std::vector<Variable> results;
  for (const Entry& entry : go_result_entries(function)) {
    Place place = call.places.results[results.size()];
    if (place.is_in_memory() && !call.is_complete) place = {ir::Space::user, Piece::missing(after_unnamed_parameter)};
    results.push_back({.name = results.empty() ? "return" : fmt::format("return{}", results.size() + 1),
                       .type = type_of(entry, info.binary()),
                       .locate = [place] { return place; },
                       .advice = [] { return "register() gives an integer register as it is"; }});
  }
  return results;
}

Signature signature_of(const DwarfInfo& info, const Instance& instance) {
  const Entry function = info.entry(instance.entry);
  Signature signature{type_of(function, info.binary())};
  for (const Entry& parameter : declared_in(function, DW_TAG_formal_parameter)) {
    signature.parameters.push_back({parameter.name(), type_of(parameter, info.binary())});
  }
  signature.is_variadic = !declared_in(function, DW_TAG_unspecified_parameters).empty();
  return signature;
}

}  // namespace spile::debuginfo
