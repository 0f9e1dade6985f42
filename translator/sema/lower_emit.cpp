// emit("name", "field", value, ...), which records a typed event.
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "abi/records.h"
#include "base/text.hpp"
#include "ir/build.hpp"
#include "sema/lowerer.hpp"
#include "sema/passes.hpp"

namespace spile::sema {
namespace {

using ir::Node;
using ir::Op;
using ir::Type;

constexpr const char* emit_usage = "write emit(\"name\", \"field\", value, \"other_field\", value)";
/// Among the operands. The fields follow it.
constexpr size_t string_fields_operand = 6;

void check_field_name(const std::string& name, const Location& where, std::set<std::string>& taken) {
  if (!is_identifier(name)) {
    throw Error("bad-field", fmt::format("{} cannot name a field", c_quote(name)), where,
                "use letters, digits and underscores, and no digit first");
  }
  if (!taken.insert(name).second) {
    throw Error("bad-field", fmt::format("the event already has a field '{}'", name), where, "rename one of them");
  }
}

}  // namespace

bool Lowerer::is_emit(const ast::Call& form) {
  if (form.name != "emit") return false;
  const auto own = builder_.library().functions(form.name);
  return builder_.library().is_standard(*file_) || std::none_of(own.begin(), own.end(), [&](const auto& definition) {
           return !definition.item->is_private || definition.file == file_;
         });
}

Node Lowerer::emit(const ast::Call& form) {
  const size_t field_count = form.arguments.size() / 2;
  if (form.arguments.size() % 2 == 0) {
    throw Error("argument-count", "emit takes an event's name, and then a name and a value for each field", emit_usage);
  }
  if (field_count > STP_MAX_EVENT_FIELDS) {
    throw Error("argument-count", fmt::format("an event can have at most {} fields", STP_MAX_EVENT_FIELDS),
                "split it into two events");
  }
  Node name = node(form.arguments[0]);
  if (name.op == Op::string && name.text().empty()) {
    throw Error("empty-name", "the name of an event cannot be empty", form.arguments[0]->where, emit_usage);
  }

  const auto fact = [](const char* native, Type type) { return ir::call_native(native, type); };
  // A script of stapusr's must learn no address of the kernel's.
  const bool knows_address = builder_.options().backend.has_kernel && !builder_.options().is_unprivileged;
  std::vector<Node> operands =
      ir::list(std::move(name), fact("pid", Type::number), fact("tid", Type::number), fact("execname", Type::string),
               knows_address ? fact("addr", Type::number) : ir::number(0),
               ir::number(static_cast<int64_t>(field_count)), ir::number(0));
  std::set<std::string> taken;
  for (size_t i = 1; i < form.arguments.size(); i += 2) {
    const std::string field = literal_string(*form.arguments[i]);
    check_field_name(field, form.arguments[i]->where, taken);
    operands.push_back(ir::table(field));
    operands.push_back(node(form.arguments[i + 1]));
  }
  return ir::apply(ir::Primitive::emit_event, std::move(operands));
}

void settle_event_fields(ir::Program& program) {
  for (ir::Routine& routine : program.routines) {
    ir::walk_routine(routine, [](Node& node) {
      if (!node.is(ir::Primitive::emit_event)) return;
      int64_t bit = 1;
      for (size_t value = string_fields_operand + 2; value < node.operands.size(); value += 2, bit <<= 1) {
        if (node.operands[value].type == Type::string) node.operands[string_fields_operand].number |= bit;
      }
    });
  }
}

}  // namespace spile::sema
