#include "ir/printer.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "ir/format.hpp"
#include "ir/regex.hpp"
#include "ir/whole_arrays.hpp"

namespace spile::ir {
namespace {

class RoutinePrinter {
 public:
  RoutinePrinter(const Program& program, const Routine& routine) : program_(program), routine_(routine) {}

  std::string statement(const Node& node, size_t depth) const {
    const std::vector<Node>& parts = node.operands;
    switch (node.op) {
      case Op::block: return body(node, depth);
      case Op::branch: {
        const bool has_else = parts[2].op != Op::block || !parts[2].operands.empty();
        return fmt::format("if ({}) {}{}", value(parts[0]), body(parts[1], depth),
                           has_else ? " else " + body(parts[2], depth) : "");
      }
      case Op::loop:
        return fmt::format("while ({}) {} step {}", value(parts[0]), body(parts[1], depth), body(parts[2], depth));
      case Op::each_element:
        return prints_elements(node) ? fmt::format("print({})", global(node))
                                     : each_element(node) + body(parts[0], depth);
      case Op::each_bucket:
        return fmt::format("foreach ({} in {} limit {}) {}", value(parts[3]), histogram(node, parts[2]),
                           value(parts[1]), body(parts[0], depth));
      case Op::attempt:
        return fmt::format("try {} catch ({}) {}", body(parts[0], depth), values(parts, 2), body(parts[1], depth));
      case Op::erase: return "delete " + value(parts[0]);
      case Op::break_loop: return "break";
      case Op::continue_loop: return "continue";
      case Op::decline: return "next";
      case Op::leave: return routine_.is_handler() ? "next" : "return " + values(parts);
      case Op::set_condition: return fmt::format("condition {} = {}", node.number, value(parts[0]));
      default: return value(node);
    }
  }

  std::string body(const Node& node, size_t depth) const {
    constexpr size_t deepest_indent = 20;
    const std::string margin(2 * std::min(depth, deepest_indent), ' ');
    if (node.op != Op::block) return fmt::format("{{\n  {}{}\n{}}}", margin, statement(node, depth + 1), margin);
    if (node.operands.empty()) return "{}";
    std::string text = "{\n";
    for (const Node& part : node.operands) text += fmt::format("  {}{}\n", margin, statement(part, depth + 1));
    return text + margin + "}";
  }

  std::string value(const Node& node) const {
    const std::vector<Node>& parts = node.operands;
    switch (node.op) {
      case Op::number: return std::to_string(node.number);
      case Op::string: return c_quote(node.text());
      case Op::local: return routine_.locals[node.index()].name;
      case Op::global: return global(node);
      case Op::element: return fmt::format("{}[{}]", global(node), values(parts));
      case Op::contains:
        if (counts_elements(node)) return fmt::format("@count({})", global(node));
        return fmt::format("([{}] in {})", values(parts), global(node));
      case Op::any_key: return "*";
      case Op::unary: return fmt::format("{}({})", spelling(static_cast<UnaryOperator>(node.number)), value(parts[0]));
      case Op::binary: return infix(node, spelling(node.binary_operator()));
      case Op::select: return fmt::format("({} ? {} : {})", value(parts[0]), value(parts[1]), value(parts[2]));
      case Op::or_else: return infix(node, "or else");
      case Op::assign: return infix(node, "=");
      case Op::update: return infix(node, fmt::format("{}=", spelling(node.binary_operator())));
      case Op::post_step: return fmt::format("{0}{1}{1}", value(parts[0]), spelling(node.binary_operator()));
      case Op::sample: return infix(node, "<<<");
      case Op::statistic: return call(statistic_name(static_cast<Statistic>(node.number)), node);
      case Op::bucket: return fmt::format("{}[{}]", histogram(node, parts[0]), value(parts[1]));
      case Op::histogram:
        return fmt::format("{}({})", node.number != 0 ? "sprint" : "print", histogram(node, parts[0]));
      case Op::metric:
        return call(static_cast<MetricStep>(node.number) == MetricStep::survey ? "__metric_survey" : "__metric_value",
                    node);
      case Op::format:
        return fmt::format("{}({}{}{})", node.number != 0 ? "sprintf" : "printf",
                           c_quote(node.get<Format>().spelling()), parts.empty() ? "" : ", ", values(parts));
      case Op::match: return fmt::format("({} =~ {})", value(parts[0]), c_quote(node.get<Regex>().pattern));
      case Op::call: return call(fmt::format("{}#{}", program_.routines[node.index()].name, node.number), node);
      case Op::native:
      case Op::primitive: return call(operation_of(node)->name, node);
      case Op::anchor:
        return fmt::format("@anchor({}, {})", c_quote(node.get<Anchor>().image), c_quote(node.get<Anchor>().symbol));
      default: return "<unresolved>";
    }
  }

 private:
  const std::string& global(const Node& node) const { return program_.globals[node.index()].name; }

  std::string values(const std::vector<Node>& nodes, size_t first = 0) const {
    std::vector<std::string> pieces;
    for (size_t i = first; i < nodes.size(); i++) pieces.push_back(value(nodes[i]));
    return join(pieces, ", ");
  }

  std::string infix(const Node& node, std::string_view sign) const {
    return fmt::format("({} {} {})", value(node.operands[0]), sign, value(node.operands[1]));
  }

  std::string call(const std::string& name, const Node& node) const { return name + "(" + values(node.operands) + ")"; }

  std::string histogram(const Node& node, const Node& aggregate) const {
    const auto& shape = node.get<Histogram>();
    if (shape.step == 0) return "@hist_log(" + value(aggregate) + ")";
    return fmt::format("@hist_linear({}, {}, {}, {})", value(aggregate), shape.low, shape.high, shape.step);
  }

  std::string each_element(const Node& node) const {
    const auto& loop = node.get<Loop>();
    std::string order;
    if (loop.column != Loop::unsorted) {
      order = fmt::format(" by {}", loop.statistic ? statistic_name(*loop.statistic) : std::to_string(loop.column));
      if (loop.statistic == Statistic::percentile) order += fmt::format("({})", loop.millionths);
      order += loop.is_descending ? "-" : "+";
    }
    return fmt::format("foreach ([{}] in {}[{}]{} limit {}) ", values(node.operands[3].operands), global(node),
                       values(node.operands[2].operands), order, value(node.operands[1]));
  }

  const Program& program_;
  const Routine& routine_;
};

std::string typed(const Variable& variable) {
  return variable.name + ":" + type_name(variable.type);
}

std::string print_global(const Program& program, const Global& global) {
  std::vector<std::string> keys;
  keys.reserve(global.keys.size());
  for (const Type key : global.keys) keys.emplace_back(type_name(key));
  std::string text = typed(global) + (keys.empty() ? "" : " [" + join(keys, ", ") + "]");
  if (global.is_per_thread) text += " in each thread";
  if (global.initial_value) text += " = " + RoutinePrinter(program, {}).value(*global.initial_value);
  return text + "\n";
}

std::string print_function(const Program& program, size_t index) {
  const Routine& routine = program.routines[index];
  std::vector<std::string> parameters;
  for (size_t i = 0; i < routine.parameter_count; i++) parameters.push_back(typed(routine.locals[i]));
  return fmt::format("{}#{}{}({}) {}\n", routine.name, index,
                     routine.result == Type::none ? "" : std::string(":") + type_name(routine.result),
                     join(parameters, ", "), print_body(program, routine));
}

}  // namespace

std::string print_body(const Program& program, const Routine& routine) {
  if (routine.kind == Routine::Kind::embedded_function) return "%{" + routine.embedded.code + "%}";
  std::string text;
  for (const size_t overload : routine.overloads)
    text += fmt::format("{}#{}", text.empty() ? "tries " : ", ", overload);
  if (!text.empty()) return text;
  const RoutinePrinter printer(program, routine);
  if (!routine.entry_body.operands.empty()) text = "at entry " + printer.body(routine.entry_body, 0) + " ";
  return text + printer.body(routine.body, 0);
}

std::string print(const Program& program) {
  std::string text = "# globals\n";
  for (const Global& global : program.globals) {
    if (global.is_used) text += print_global(program, global);
  }
  text += "# functions\n";
  for (size_t i = 0; i < program.routines.size(); i++) {
    if (program.routines[i].is_used && !program.routines[i].is_handler()) text += print_function(program, i);
  }
  text += "# probes\n";
  for (size_t i = 0; i < program.probes.size(); i++) {
    const Probe& probe = program.probes[i];
    text += probe.site.point + (probe.name == probe.site.point ? "" : " /* <- " + probe.name + " */");
    const bool shares_next = i + 1 < program.probes.size() && program.probes[i + 1].handler == probe.handler;
    text += shares_next ? ",\n" : " " + print_body(program, program.routines[probe.handler]) + "\n";
  }
  return text;
}

}  // namespace spile::ir
