#include "plan/register_use.hpp"

namespace spile::plan {

RegisterUse::RegisterUse(const ir::Program& program, NativeTest reads_any)
    : reads_any_(reads_any), by_routine_(program.routines.size()) {
  const ir::CallGraph calls(program);
  for (const std::vector<size_t>& component : calls.components()) {
    Registers whole;
    for (const size_t index : component) {
      const ir::Routine& routine = program.routines[index];
      if (routine.kind == ir::Routine::Kind::embedded_function) whole.set();
      whole |= of(routine.body);
      for (const size_t callee : calls.callees(index)) whole |= by_routine_[callee];
    }
    for (const size_t index : component) by_routine_[index] = whole;
  }
}

Registers RegisterUse::of(const ir::Node& code) const {
  Registers used;
  ir::walk(code, [&](const ir::Node& node) {
    const bool is_read = node.is(ir::Primitive::read_register);
    if (is_read && node.operands[0].op == ir::Op::number) {
      used.set(node.operands[0].index());
    } else if (is_read || node.is(ir::Primitive::write_register) ||
               (node.op == ir::Op::native && reads_any_(node.get<ir::Native>()))) {
      used.set();
    } else if (node.op == ir::Op::call) {
      used |= by_routine_[node.index()];
    }
  });
  return used;
}

}  // namespace spile::plan
