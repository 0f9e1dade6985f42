#include "sema/whole_arrays.hpp"

#include <fmt/core.h>

#include "ir/analysis.hpp"
#include "ir/build.hpp"

namespace spile::sema {
namespace {

using ir::Node;
using ir::Op;
using ir::Type;

class Settler {
 public:
  Settler(const ir::Program& program, const ir::Routine& routine, Diagnostics& diagnostics)
      : program_(program), routine_(routine), diagnostics_(diagnostics) {}

  void settle(Node& node, bool is_statement) {
    for (size_t i = 0; i < node.operands.size(); i++) settle(node.operands[i], ir::is_statement_operand(node, i));
    if ((node.op != Op::format && node.op != Op::statistic) || node.operands.empty()) return;
    const Node& array = node.operands[0];
    if (array.op != Op::global || program_.globals[array.index()].keys.empty()) return;

    Node whole = node.op == Op::statistic ? Node(Op::contains, Type::number, array.number) : print(array, is_statement);
    whole.where = node.where;
    node = std::move(whole);
  }

 private:
  Node print(const Node& array, bool is_statement) {
    if (is_statement) {
      // In the order of the display at exit.
      return {Op::each_element, Type::none, array.number,
              ir::list(ir::block(), ir::number(INT64_MAX), ir::block(), ir::block()),
              std::make_shared<const ir::Loop>(ir::Loop{.column = 0, .is_descending = true})};
    }
    diagnostics_.error(program_.with_trail(
        {"print-in-expression",
         fmt::format("the array '{}' cannot be printed inside an expression", program_.globals[array.index()].name),
         array.where, "make the print a statement of its own"},
        routine_));
    return {Op::unresolved, Type::unknown};
  }

  const ir::Program& program_;
  const ir::Routine& routine_;
  Diagnostics& diagnostics_;
};

}  // namespace

Node global_of_any_shape(size_t global, const Location& where) {
  Node node(Op::global, Type::unknown, static_cast<int64_t>(global));
  node.where = where;
  return node;
}

void settle_whole_arrays(ir::Program& program, Diagnostics& diagnostics) {
  for (ir::Routine& routine : program.routines) {
    Settler settler(program, routine, diagnostics);
    settler.settle(routine.entry_body, true);
    settler.settle(routine.body, true);
  }
}

}  // namespace spile::sema
