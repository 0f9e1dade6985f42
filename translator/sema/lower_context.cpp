// What a script reads from the probed program: $variables, @cast, @var, @entry and @defined.
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "debuginfo/place.hpp"
#include "ir/analysis.hpp"
#include "ir/build.hpp"
#include "ir/trace_record.hpp"
#include "probes/user_cast.hpp"
#include "sema/lowerer.hpp"
#include "sema/second_routes.hpp"
#include "syntax/printer.hpp"

namespace spile::sema {
namespace {

using debuginfo::ObjectPtr;
using ir::Node;
using ir::Op;
using ir::Type;

bool names_object(const ast::Expression& expression) {
  const auto* form = expression.as<ast::Operator>();
  return form && (form->name == "@cast" || form->name == "@var" || form->name == "@enum");
}

/// What a chain of `->`, `[]`, `&` and `$` starts from.
const ast::Expression& root_of(const ast::Expression& expression) {
  if (const auto* member = expression.as<ast::Member>()) return root_of(*member->base);
  if (const auto* index = expression.as<ast::Index>()) return root_of(*index->base);
  if (const auto* pretty = expression.as<ast::Pretty>()) return root_of(*pretty->operand);
  if (const auto* address = expression.as<ast::AddressOf>()) return root_of(*address->operand);
  return expression;
}

template <typename Action>
bool succeeds(const Action& action) {
  try {
    action();
    return true;
  } catch (const Error&) {
    return false;
  }
}

/// As C's comma, for numbers.
Node after(Node first, Node second) {
  Node always = ir::binary(BinaryOperator::bit_or, std::move(first), ir::number(1));
  return ir::select(std::move(always), std::move(second), ir::number(0));
}

/// Throws the reason if any part of `node` did not resolve.
void require_resolved(const Node& node) {
  ir::walk(node, [](const Node& part) {
    if (part.op != Op::unresolved) return;
    if (part.detail.index() == 0) throw Error("unresolved", "this depends on an expression that has an error");
    throw Error(part.get<Diagnostic>());
  });
}

/// Scripts test for a tracepoint's argument to tell kernels apart, and a recorded field of that name may mean something
/// else, as sched_switch's prev_state does. So such a test does not see fields.
void require_defined(const Node& node) {
  require_resolved(node);
  ir::walk(node, [](const Node& part) {
    if (ir::is_trace_record(part)) throw Error("unknown-variable", "this is a recorded field, and no argument");
  });
}

}  // namespace

bool Lowerer::is_context_access(const ast::Expression& expression) {
  if (const auto* index = expression.as<ast::Index>()) {
    const auto* name = index->base->as<ast::Variable>();
    if (!name) return !as_histogram(*index->base);
    // A variable that holds a pointer of a known type is indexed as in C.
    const std::optional<size_t> global = find_global(name->name);
    const auto local = local_indices_.find(name->name);
    if (global ? !builder_.is_known_scalar(*global) : local == local_indices_.end()) return false;
    return builder_.resolve(global ? builder_.global_pointee(*global) : local_pointees_[local->second]) != nullptr;
  }
  return expression.as<ast::ContextVariable>() || expression.as<ast::Member>() || expression.as<ast::Pretty>() ||
         expression.as<ast::AddressOf>() || names_object(expression);
}

const probes::DerivedProbe* Lowerer::consult_site() {
  depends_on_site_ = true;
  return site_;
}

/// A write may use its target's address more than once, so what has effects in it is worked out beforehand.
Node Lowerer::address_part(const ast::Expression& expression) {
  std::optional<std::vector<Node>> steps = std::exchange(address_steps_, std::nullopt);
  Node part = node(expression);
  address_steps_ = std::move(steps);
  bool may_act = false;
  ir::walk(part, [&](const Node& inner) {
    may_act =
        may_act || ir::is_assignment(inner.op) || inner.op == Op::call || (ir::own_effects(inner) & ir::acts) != 0;
  });
  if (!address_steps_ || !may_act) return part;
  Node saved(Op::local, Type::number,
             static_cast<int64_t>(add_local(fmt::format("@address{}", routine_.locals.size()), {})));
  address_steps_->emplace_back(Op::assign, Type::number, 0, ir::list(saved, std::move(part)));
  return saved;
}

bool Lowerer::is_user_address(const ast::Expression& expression) {
  if (!site_ || !site_->site().as<ir::SyscallSite>() || !routine_.is_handler()) return false;
  if (const auto* sum = expression.as<ast::Binary>())
    return (sum->op == BinaryOperator::add || sum->op == BinaryOperator::subtract) && is_user_address(*sum->left);
  if (const auto* form = expression.as<ast::Operator>())
    return form->name == "@entry" && is_user_address(*form->arguments[0]);
  if (const auto* name = expression.as<ast::Variable>()) {
    const auto local = local_indices_.find(name->name);
    if (local != local_indices_.end() && outermost_write_.contains(name->name))
      return local_pointees_[local->second].is_user_address;
    return name->name.ends_with("_uaddr") && !find_global(name->name);
  }
  return expression.as<ast::ContextVariable>() != nullptr;
}

bool Lowerer::is_unassigned(const Node& variable) {
  if (variable.op != Op::local || variable.index() < routine_.parameter_count) return false;
  const ir::Local& local = routine_.locals[variable.index()];
  return !local.is_saved && !outermost_write_.contains(local.name) &&
         std::ranges::none_of(presets_, [&](const auto& preset) { return preset.first == variable.index(); });
}

void Lowerer::require_kernel(const ast::Operator& form) const {
  if (builder_.options().backend.has_kernel) return;
  throw Error("needs-kernel", form.name + " needs a kernel, and --runtime=user has none", "leave out --runtime=user");
}

ObjectPtr Lowerer::named_object(const ast::Operator& form) {
  const bool is_cast = form.name == "@cast";
  const size_t name_at = is_cast ? 1 : 0;
  const std::string name = literal_string(*form.arguments[name_at]);
  const std::string module = form.arguments.size() > name_at + 1 ? literal_string(*form.arguments[name_at + 1]) : "";
  require_kernel(form);
  if (form.name == "@enum") return builder_.targets().enumerator(name, module, site_unless_named(module));
  if (is_cast) {
    // The address is a number even when it is a variable whose type is not yet inferred.
    Node address = ir::unary(UnaryOperator::plus, address_part(*form.arguments[0]));
    if (is_user_address(*form.arguments[0]))
      return probes::cast_user_address(builder_.targets(), std::move(address), name, module, consult_site());
    return builder_.targets().cast(std::move(address), name, module, routine_.is_handler() ? consult_site() : nullptr);
  }
  try {
    return builder_.targets().global(name, module, consult_site());
  } catch (const Error&) {
    if (!site_ && module.empty()) builder_.note_needs_site(routine_index_);
    throw;
  }
}

Node Lowerer::add_stand_in(const ast::Operator& form) {
  const auto* variable = form.arguments[0]->as<ast::ContextVariable>();
  if (!variable || !builder_.library().is_standard(*file_))
    throw Error("syntax", "only the standard tapsets can use @__stand_in, for a $variable", "use a local variable");
  stand_ins_[variable->name] = form.arguments.size() > 1 ? form.arguments[1].get() : nullptr;
  routine_.is_second_route = true;
  return ir::block();
}

ObjectPtr Lowerer::object(const ast::Expression& expression) {
  try {
    if (const auto* variable = expression.as<ast::ContextVariable>()) {
      if (const auto other = stand_ins_.find(variable->name); other != stand_ins_.end()) {
        if (!other->second) throw lacking_on_route(variable->name);
        return object(*other->second);
      }
      if (consult_site()) return site_variable(variable->name);
      builder_.note_needs_site(routine_index_);
      throw Error("unknown-variable", fmt::format("there is no probe here for '{}' to come from", variable->name));
    }
    if (const auto* member = expression.as<ast::Member>()) return object(*member->base)->member(member->name);
    if (const auto* address = expression.as<ast::AddressOf>()) return object(*address->operand)->address();
    if (names_object(expression)) return named_object(*expression.as<ast::Operator>());
    if (const auto* index = expression.as<ast::Index>(); index && is_context_access(expression)) {
      if (index->keys.size() != 1 || !index->keys[0]) throw Error("bad-index", "a C array takes one index at a time");
      const ObjectPtr base = object(*index->base);
      Node position = address_part(*index->keys[0]);
      return base->element(position.op == Op::number ? position : ir::unary(UnaryOperator::plus, position));
    }
    const auto* choice = expression.as<ast::Operator>();
    if (choice && choice->name == "@choose_defined") return object(chosen_object(*choice));

    Value pointer = value(expression);
    const ObjectPtr like = builder_.resolve(pointer.pointee);
    if (ObjectPtr typed = like ? like->with_value(ir::unary(UnaryOperator::plus, pointer.node)) : nullptr) return typed;
    require_resolved(pointer.node);
    if (pointer.pointee.failure && !pointer.pointee.is_ambiguous) throw Error(*pointer.pointee.failure);
    if (is_unassigned(pointer.node)) {
      throw Error("never-assigned",
                  fmt::format("'{}' is not assigned before this, so it points to nothing", syntax::print(expression)),
                  "assign it a pointer of the probed program, or a @cast");
    }
    throw Error("unknown-type",
                pointer.pointee.is_ambiguous ? "this is given pointers of different types"
                                             : "this is a script value, and not known to point to any C type",
                "say what it points to with @cast(value, \"type\")");
  } catch (const Error& error) {
    throw Error(error.at(expression.where));
  }
}

ObjectPtr Lowerer::typed_object(const ast::Expression& expression) {
  const auto* form = expression.as<ast::Operator>();
  if (form && form->name == "@choose_defined")
    return typed_object(*form->arguments[is_defined(*form->arguments[0]) ? 0 : 1]);
  const bool is_entry = form && form->name == "@entry" && consult_site() && site_->entry();
  if (!is_entry && !is_context_access(expression)) return nullptr;
  if (!is_entry && !exists_only_at_entry(expression)) return object(expression);
  const probes::DerivedProbe* at_return = std::exchange(site_, site_->entry());
  try {
    ObjectPtr found = typed_object(is_entry ? *form->arguments[0] : expression);
    site_ = at_return;
    return found;
  } catch (const Error&) {
    site_ = at_return;
    throw;
  }
}

bool Lowerer::exists_only_at_entry(const ast::Expression& expression) {
  const auto* variable = root_of(expression).as<ast::ContextVariable>();
  if (!variable || !consult_site() || !site_->entry() || !routine_.is_handler()) return false;
  if (stand_ins_.contains(variable->name)) return true;
  return !succeeds([&] { site_variable(variable->name); }) && !variable->name.ends_with("$return");
}

Lowerer::Value Lowerer::context_value(const ast::Expression& expression) {
  if (exists_only_at_entry(expression)) return entry_value(expression);
  const auto* pretty = expression.as<ast::Pretty>();
  const ObjectPtr found = object(pretty ? *pretty->operand : expression);
  if (pretty) return {with_entry_values(found->pretty(pretty->is_deep))};
  Node read = with_entry_values(found->read());
  if (builder_.options().skip_bad_variables && read.type == Type::number)
    read = ir::or_else(std::move(read), ir::number(0));
  return {std::move(read), {found->with_value(ir::number(0))}};
}

Lowerer::Value Lowerer::assign_context(const ast::Expression& target, std::optional<BinaryOperator> op, Value value,
                                       bool gives_old_value) {
  const std::string name = syntax::print(target);
  outermost_write_[name] = std::max(outermost_write_[name], layer_);
  try {
    if (exists_only_at_entry(target)) {
      throw Error("not-assignable", fmt::format("'{}' cannot be written when the function has already returned", name),
                  "write it in a probe on the function's entry");
    }
    if (target.as<ast::Pretty>() || target.as<ast::AddressOf>())
      throw Error("not-assignable", "this cannot be assigned");
    address_steps_.emplace();
    const ObjectPtr found = object(target);
    std::vector<Node> steps = std::exchange(address_steps_, std::nullopt).value_or(std::vector<Node>());
    Node stored = op ? ir::binary(*op, found->read(), std::move(value.node)) : std::move(value.node);
    if (stored.type == Type::unknown) stored.type = found->read().type;
    Node write = with_entry_values(found->write(std::move(stored)));
    ir::walk(write, [&](const Node& part) {
      const ir::Native* operation = ir::operation_of(part);
      const bool is_guarded = operation && !part.where && (operation->effects & ir::needs_guru) != 0;
      if (is_guarded && !builder_.options().guru_mode) throw needs_guru_mode(fmt::format("writing to '{}'", name));
    });
    for (auto step = steps.rbegin(); step != steps.rend(); ++step) write = after(std::move(*step), std::move(write));
    if (!gives_old_value) return {std::move(write)};
    return {ir::plus(std::move(write), op == BinaryOperator::add ? -1 : 1)};
  } catch (const Error& error) {
    address_steps_.reset();
    // Unlike a read, a write is never dead because its value is unused.
    Node unresolved = fail(error, target.where, true);
    unresolved.number = error.diagnostic().tag == "needs-guru" ? 0 : 1;
    return {ir::call_native("__discard", Type::number, ir::list(ir::unary(UnaryOperator::plus, unresolved)))};
  }
}

Lowerer::Value Lowerer::entry_value(const ast::Expression& expression) {
  const probes::DerivedProbe* at_return = consult_site();
  if (!at_return || !at_return->entry() || !routine_.is_handler()) {
    return {fail({"entry-outside-return", "@entry can be used only in the handler of a .return probe",
                  "add .return to the probe point"},
                 expression.where, true)};
  }
  site_ = at_return->entry();
  is_at_entry_ = true;
  Value captured = value(expression);
  is_at_entry_ = false;
  site_ = at_return;
  if (captured.node.op == Op::unresolved) return captured;

  Node saved = save_at_entry(std::move(captured.node), expression.where);
  warn_of_locals_at_entry();
  return {std::move(saved), captured.pointee};
}

Node Lowerer::save_at_entry(Node value, Location where) {
  const size_t slot = add_local(fmt::format("@entry{}", routine_.locals.size()), {});
  routine_.locals[slot].is_saved = true;
  Node saved(Op::local, Type::unknown, static_cast<int64_t>(slot));
  saved.where = where;
  routine_.entry_body.operands.emplace_back(Op::assign, Type::unknown, 0, ir::list(saved, std::move(value)));
  return saved;
}

Node Lowerer::with_entry_values(Node access) {
  std::optional<Node> saved;
  ir::walk(access, [&](Node& part) {
    if (!debuginfo::is_kept_from_entry(part)) return;
    if (!routine_.is_handler()) {
      throw Error("entry-outside-return", "this result can be found only in the handler of the .return probe",
                  "read it there, and pass the value to the function");
    }
    // An access has one root, so all its markers are alike.
    if (!saved) saved = save_at_entry(part.operands[0], part.where);
    part = *saved;
  });
  return access;
}

void Lowerer::warn_of_locals_at_entry() {
  std::set<size_t> written;
  ir::for_each_access(routine_.entry_body, [&](const ir::Access& access) {
    if (!access.is_global && access.writes) written.insert(access.index);
  });
  ir::for_each_access(routine_.entry_body, [&](const ir::Access& access) {
    if (access.is_global || written.contains(access.index) || !access.where.in_user_code()) return;
    builder_.diagnostics().warning(
        {"local-at-entry",
         fmt::format("'{}' has no value yet when @entry reads it", routine_.locals[access.index].name), access.where,
         "@entry runs when the function starts, before the handler; put the $variable or the call itself in it"});
  });
}

bool Lowerer::is_defined(const ast::Expression& expression) {
  if (const auto* name = expression.as<ast::Variable>())
    return local_indices_.contains(name->name) || find_global(name->name) || preset(name->name, expression.where);
  const size_t entry_values = routine_.entry_body.operands.size();
  const bool resolves = succeeds([&] {
    require_defined(node(expression));
    for (size_t i = entry_values; i < routine_.entry_body.operands.size(); i++)
      require_resolved(routine_.entry_body.operands[i]);
  });
  routine_.entry_body.operands.resize(entry_values);
  return resolves;
}

/// Before `->` a whole structure will do, though it has no value.
const ast::Expression& Lowerer::chosen_object(const ast::Operator& choice) {
  const ast::Expression& first = *choice.arguments[0];
  const bool is_there = is_defined(first) || (is_context_access(first) &&
                                              succeeds([&] { require_defined(object(first)->address()->read()); }));
  return is_there ? first : *choice.arguments[1];
}

}  // namespace spile::sema
