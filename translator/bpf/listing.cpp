// Portable code as text.
#include <fmt/core.h>

#include "bpf/generate.hpp"

namespace spile::bpf {
namespace {

using portable::Instruction;
using portable::Op;

std::string describe(const Instruction& step, const portable::Script& script) {
  constexpr std::array operators{"+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>>", ">>"};
  constexpr std::array conditions{"==", "!=", "<", ">=", "<u", ">=u"};
  constexpr std::array atomics{"fetch_add", "fetch_and", "fetch_or", "exchange", "compare_exchange"};
  const auto among = [&](const auto& names, Op first) {
    return names.at(static_cast<size_t>(step.op) - static_cast<size_t>(first));
  };
  const std::string b = step.b == portable::reg::immediate ? std::to_string(step.number) : fmt::format("r{}", step.b);
  const std::string test = fmt::format("r{} {} {}", step.a, conditions.at(static_cast<size_t>(step.condition)), b);
  const std::string memory =
      fmt::format("{}{}[r{}{:+}]", step.is_signed ? 's' : 'u', step.size * 8, step.a, step.number);
  const std::string result = fmt::format("r{} = ", step.d);
  switch (step.op) {
    case Op::constant: return result + std::to_string(step.number);
    case Op::function_address: return result + script.functions[step.target].name;
    case Op::move: return fmt::format("{}r{}", result, step.a);
    case Op::extend_word: return fmt::format("{}(s32)r{}", result, step.a);
    case Op::cut_to_word: return fmt::format("{}(u32)r{}", result, step.a);
    case Op::set_if: return result + test;
    case Op::load: return result + memory;
    case Op::store: return memory + " = " + b;
    case Op::fence: return "fence";
    case Op::label: return fmt::format("L{}:", step.target);
    case Op::jump: return fmt::format("goto L{}", step.target);
    case Op::branch: return fmt::format("if {} goto L{}", test, step.target);
    case Op::call: return "call " + script.functions[step.target].name;
    case Op::call_indirect: return fmt::format("call r{}", step.a);
    case Op::tail_call: return "goto " + script.functions[step.target].name;
    case Op::leave: return "return";
    case Op::helper: return fmt::format("call {}", portable::helpers.at(step.target).name);
    case Op::halt: return "halt";
    default: break;
  }
  if (step.op > Op::store) return fmt::format("{}{}({}, {})", result, among(atomics, Op::fetch_add), memory, b);
  return fmt::format("{}r{} {} {}", result, step.a, among(operators, Op::add), b);
}

}  // namespace

std::string list(const portable::Script& script) {
  std::string text;
  for (const portable::Function& function : script.functions) {
    if (function.name.empty()) continue;
    text += function.name + ":\n";
    for (const Instruction& step : function.code)
      text += (step.op == Op::label ? "  " : "    ") + describe(step, script) + "\n";
  }
  return text;
}

}  // namespace spile::bpf
