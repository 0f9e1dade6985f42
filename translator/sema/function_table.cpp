// ProgramBuilder's functions: overloads and natives.
#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "sema/lowerer.hpp"
#include "sema/natives.hpp"
#include "sema/program_builder.hpp"
#include "syntax/printer.hpp"

namespace spile::sema {
namespace {

using Kind = ir::Routine::Kind;

constexpr int64_t default_priority = 1;
/// How many functions deep the type of a result is followed.
constexpr int max_resolve_depth = 20;

bool has_next(const ast::StatementPtr& statement) {
  if (!statement) return false;
  const auto& form = statement->form;
  if (const auto* jump = std::get_if<ast::Jump>(&form)) return *jump == ast::Jump::next;
  if (const auto* block = std::get_if<ast::Block>(&form)) {
    return std::any_of(block->statements.begin(), block->statements.end(), has_next);
  }
  if (const auto* choice = std::get_if<ast::If>(&form)) return has_next(choice->if_true) || has_next(choice->if_false);
  if (const auto* attempt = std::get_if<ast::Try>(&form)) return has_next(attempt->body) || has_next(attempt->handler);
  if (const auto* loop = std::get_if<ast::For>(&form)) return has_next(loop->body);
  const auto* each = std::get_if<ast::Foreach>(&form);
  return each && has_next(each->body);
}

bool may_decline(const ast::Function& function) {
  if (const auto* code = std::get_if<ast::EmbeddedC>(&function.body)) return contains(code->code, "STAP_NEXT");
  const auto* body = std::get_if<ast::StatementPtr>(&function.body);
  return body && has_next(*body);
}

}  // namespace

/// In the order in which they are tried, up to the first that cannot decline.
ProgramBuilder::Definitions ProgramBuilder::overloads(const std::string& name, size_t arity, const ast::File* from) {
  Definitions found = library_.functions(name);
  std::erase_if(found, [&](const auto& definition) {
    return definition.item->parameters.size() != arity || (definition.item->is_private && definition.file != from);
  });
  const auto rank = [&](const auto& definition) {
    // The standard functions call each other, whatever a script defines under the same names, unless a low priority
    // invites that.
    const bool is_intruder = library_.is_standard(*from) && !library_.is_standard(*definition.file);
    return std::tuple(!definition.item->is_private, definition.item->priority.value_or(default_priority), is_intruder);
  };
  std::stable_sort(found.begin(), found.end(),
                   [&](const auto& left, const auto& right) { return rank(left) < rank(right); });
  const auto last =
      std::find_if(found.begin(), found.end(), [](const auto& definition) { return !may_decline(*definition.item); });
  if (last != found.end()) found.erase(last + 1, found.end());
  return found;
}

Error ProgramBuilder::unknown_function(const std::string& name, size_t arity, const ast::File* from) {
  Diagnostic diagnostic{"argument-count", fmt::format("no function '{}' takes {}", name, count_of(arity, "argument"))};
  for (const auto& [file, function] : library_.functions(name)) {
    const bool is_hidden = function->is_private && file != from;
    diagnostic.notes.push_back({fmt::format("there is {}{}", syntax::print_signature(*function),
                                            is_hidden ? ", but it is private to its file" : ""),
                                function->name.where});
  }
  if (!diagnostic.notes.empty()) return Error(diagnostic);
  NearNames near(name);
  for (const std::string_view known : library_.names(library::Kind::function)) near.consider(known);
  for (const std::string_view known : print_functions()) near.consider(known);
  return {"unknown-function", fmt::format("there is no function '{}'", name),
          near.hint("define it, or add the folder of its tapset with -I; --dump-functions lists them all")};
}

Callee ProgramBuilder::find_function(const std::string& name, size_t arity, const Use& use) {
  const Definitions definitions = overloads(name, arity, use.file);
  if (definitions.empty()) throw unknown_function(name, arity, use.file);
  const ast::Function& first = *definitions[0].item;
  if (std::holds_alternative<ast::Native>(first.body)) {
    use_file(definitions[0].file);
    return {declare_native(first)};
  }

  std::vector<size_t> routines;
  for (const auto& definition : definitions) {
    const auto* code = std::get_if<ast::EmbeddedC>(&definition.item->body);
    if (code && !options_.guru_mode && use.where.in_user_code() && has_annotation(code->code, "guru")) {
      throw needs_guru_mode(fmt::format("'{}'", name));
    }
    routines.push_back(add_function(definition, &use));
  }
  if (!may_decline(first)) return {nullptr, routines[0]};
  const auto [entry, is_new] = overload_sets_.try_emplace(routines, program_.routines.size());
  if (is_new) {
    ir::Routine& set = program_.routines[add_routine(Kind::overload_set, name, first.name.where, &use)];
    set.parameter_count = arity;
    for (const ast::Parameter& parameter : first.parameters)
      set.locals.push_back({{parameter.name.text, parameter.name.where}});
    set.overloads = routines;
  }
  return {nullptr, entry->second};
}

size_t ProgramBuilder::add_function(const library::Definition<ast::Function>& definition, const Use* use) {
  const ast::Function& function = *definition.item;
  const probes::DerivedProbe* site = use && contextual_.contains(&function) ? use->site : nullptr;
  const auto [entry, is_new] = function_indices_.try_emplace({&function, site}, program_.routines.size());
  if (!is_new) return entry->second;

  use_file(definition.file);
  const size_t index = add_routine(Kind::function, function.name.text, function.name.where, use);
  ir::Routine& routine = program_.routines[index];
  routine.result = to_ir_type(function.result);
  routine.parameter_count = function.parameters.size();
  for (const ast::Parameter& parameter : function.parameters) {
    routine.locals.push_back({{parameter.name.text, parameter.name.where, to_ir_type(parameter.type)}});
  }
  function_states_[index] = {definition, site};
  pending_functions_.push_back(index);
  return index;
}

void ProgramBuilder::lower_function(size_t routine) {
  FunctionState& state = function_states_.at(routine);
  if (std::exchange(state.is_lowered, true)) return;
  const ast::Function& function = *state.definition.item;
  try {
    if (const auto* code = std::get_if<ast::EmbeddedC>(&function.body)) {
      set_embedded_body(program_.routines[routine], *code, state.definition.file);
    } else if (const auto* body = std::get_if<ast::StatementPtr>(&function.body)) {
      state.result = Lowerer(*this, routine, state.site).lower_function(**body, *state.definition.file);
    } else {
      Lowerer(*this, routine, nullptr).lower_native_wrapper(declare_native(function));
    }
  } catch (const Error& error) {
    diagnostics_.error(program_.with_trail(error.at(function.name.where), program_.routines[routine]));
  }
}

void ProgramBuilder::lower_pending_functions() {
  for (; !pending_functions_.empty(); pending_functions_.pop_front()) lower_function(pending_functions_.front());
}

debuginfo::ObjectPtr ProgramBuilder::resolve(const Pointee& pointee) {
  Pointee whole = pointee;
  if (pointee.result_of && resolve_depth_ < max_resolve_depth) {
    const std::vector<size_t>& overloads = program_.routines[*pointee.result_of].overloads;
    const size_t routine = overloads.empty() ? *pointee.result_of : overloads.front();
    resolve_depth_++;
    lower_function(routine);
    whole.merge({resolve(function_states_.at(routine).result)});
    resolve_depth_--;
  }
  return whole.is_ambiguous ? nullptr : whole.object;
}

ProgramBuilder::Functions ProgramBuilder::contextual_functions() const {
  Functions functions;
  if (needs_site_.empty()) return functions;
  std::unordered_map<size_t, std::vector<size_t>> callers;
  for (size_t caller = 0; caller < program_.routines.size(); caller++) {
    for (const size_t overload : program_.routines[caller].overloads) callers[overload].push_back(caller);
    ir::walk_routine(program_.routines[caller], [&](const ir::Node& node) {
      if (node.op == ir::Op::call) callers[node.index()].push_back(caller);
    });
  }
  for (std::vector<size_t> pending = needs_site_; !pending.empty();) {
    const size_t routine = pending.back();
    pending.pop_back();
    const auto state = function_states_.find(routine);
    if (state != function_states_.end()) functions.insert(state->second.definition.item);
    for (const size_t caller : std::exchange(callers[routine], {})) pending.push_back(caller);
  }
  return functions;
}

}  // namespace spile::sema
