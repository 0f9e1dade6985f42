// The constants of enumerations: $NAME, @enum and @enumname.
#include <fmt/core.h>

#include "debuginfo/enumerators.hpp"
#include "ir/build.hpp"
#include "sema/lowerer.hpp"
#include "syntax/printer.hpp"

namespace spile::sema {

using debuginfo::ObjectPtr;
using ir::Node;
using ir::Op;
using ir::Type;

ObjectPtr Lowerer::site_variable(const std::string& name) {
  try {
    return site_->variable(name);
  } catch (const Error& error) {
    const std::string& tag = error.diagnostic().tag;
    const bool is_absent = tag == "unknown-variable" || tag == "needs-dwarf" || tag == "no-debug-information";
    if (!is_absent || name.starts_with("$$") || !builder_.options().backend.has_kernel) throw;
    if (ObjectPtr constant = builder_.targets().enumerator_as_variable(name, *site_)) return constant;
    throw;
  }
}

/// A function that names no module means that of the probe which calls it.
const probes::DerivedProbe* Lowerer::site_unless_named(const std::string& module) {
  if (!module.empty()) return nullptr;
  if (!site_) builder_.note_needs_site(routine_index_);
  return consult_site();
}

Node Lowerer::enumerator_name(const ast::Operator& form) {
  const ast::Expression& subject = *form.arguments[0];
  debuginfo::TypePtr enumeration;
  if (form.arguments.size() > 1) {
    require_kernel(form);
    const std::string module = form.arguments.size() > 2 ? literal_string(*form.arguments[2]) : "";
    enumeration = builder_.targets().enumeration(literal_string(*form.arguments[1]), module, site_unless_named(module));
  } else if (const ObjectPtr typed = typed_object(subject)) {
    enumeration = typed->enumeration();
  }
  if (!enumeration) {
    throw Error("not-an-enumeration", fmt::format("'{}' is not known to be of an enumeration", syntax::print(subject)),
                subject.where, "name the enumeration, or one of its constants: @enumname(VALUE, \"TYPE\")");
  }

  const auto temporary = [&](Type type) {
    return Node(Op::local, type, static_cast<int64_t>(add_local(fmt::format("@enum{}", routine_.locals.size()), {})));
  };
  const Node number = temporary(Type::number);
  const Node name = temporary(Type::string);
  Node keep_number(Op::assign, Type::number, 0, ir::list(number, ir::unary(UnaryOperator::plus, node(subject))));
  Node search = ir::select(ir::binary(BinaryOperator::bit_or, std::move(keep_number), ir::number(1)),
                           debuginfo::name_among(enumeration->enumerators(), number), ir::string(""));
  Node keep_name(Op::assign, Type::string, 0, ir::list(name, std::move(search)));
  return ir::select(ir::binary(BinaryOperator::not_equal, std::move(keep_name), ir::string("")), name,
                    ir::sprint("%d", ir::list(number)));
}

}  // namespace spile::sema
