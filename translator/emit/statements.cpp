#include <fmt/core.h>

#include <utility>

#include "abi/sizes.h"
#include "emit/routine_writer.hpp"
#include "ir/whole_arrays.hpp"

namespace spile::emit {

using ir::Node;
using ir::Op;
using ir::Type;

void RoutineWriter::statements(const Node& body) {
  for (const auto& [next, actions] : charged_statements(body)) {
    if (actions) charge(*actions, *next);
    const size_t frame_before = frame_used_;
    statement(*next);
    frame_used_ = frame_before;
  }
}

void RoutineWriter::statement(const Node& node) {
  temporaries_held_ = 0;
  if (node.op != Op::block) lock_before(node.op == Op::branch ? node.operands[0] : node);
  switch (node.op) {
    case Op::block: statements(node); break;
    case Op::branch: branch(node); break;
    case Op::loop: loop(node); break;
    case Op::each_element: each_element(node); break;
    case Op::each_bucket: each_bucket(node); break;
    case Op::attempt: attempt(node); break;
    case Op::erase: erase(node.operands[0]); break;
    case Op::break_loop: line("break;"); break;
    case Op::continue_loop: line("goto " + continue_labels_.back() + ";"); break;
    case Op::leave: leave(node); break;
    case Op::decline: line("c->last_error = stp_declined; goto out;"); break;
    case Op::set_condition:
      line(fmt::format("conditions[{}] = {} != 0;", node.number, value(node.operands[0]).code));
      break;
    default:
      open();
      value(node);
      close();
  }
  if (node.op == Op::erase || node.op == Op::each_element || node.op == Op::each_bucket) finish(node, {});
  settle_frame();
}

void RoutineWriter::branch(const Node& node) {
  const size_t frame_before = frame_used_;
  const std::string condition = value(node.operands[0]).code;
  frame_used_ = frame_before;
  const bool was_locked = is_surely_locked_;
  const size_t unpaid_before = unpaid_work_;
  open("if (" + condition + ")");
  statements(node.operands[1]);
  close();
  const bool is_locked_if_true = std::exchange(is_surely_locked_, was_locked);
  const size_t unpaid_if_true = std::exchange(unpaid_work_, unpaid_before);
  if (node.operands[2].op != Op::block || !node.operands[2].operands.empty()) {
    open("else");
    statements(node.operands[2]);
    close();
  }
  is_surely_locked_ = is_surely_locked_ && is_locked_if_true;
  join_path(unpaid_if_true);
}

void RoutineWriter::loop_body(const Node& loop, const Node& body) {
  continue_labels_.push_back(unique("next"));
  settle_frame();
  charge(1, loop);
  open();
  statements(body);
  close();
  line(continue_labels_.back() + ":;");
  continue_labels_.pop_back();
}

void RoutineWriter::loop(const Node& node) {
  open("for (;;)");
  line(fmt::format("if (!{}) break;", value(node.operands[0]).code));
  const size_t unpaid_at_exit = unpaid_work_;
  loop_body(node, node.operands[1]);
  statements(node.operands[2]);
  close();
  join_path(unpaid_at_exit);
}

/// A rest renews the budget and lets others change the arrays. So every loop around it must be a walk too, which ends
/// with its array and keeps its place there.
bool RoutineWriter::may_rest_in(const Node& loop) const {
  const bool is_whole_array = loop.get<ir::Loop>().column == ir::Loop::unsorted && loop.operands[2].operands.empty();
  return unit_.plan().runs_in_pieces(index_) && is_whole_array && walked_arrays_.size() == continue_labels_.size() &&
         std::ranges::count(walked_arrays_, loop.index()) == 0;
}

void RoutineWriter::each_element(const Node& node) {
  const auto& how = node.get<ir::Loop>();
  const std::vector<Node>& slice = node.operands[2].operands;
  const std::vector<Node>& variables = node.operands[3].operands;
  open();
  const std::string keys = slice.empty() ? "STP_NULL" : pack(slice, values(slice, true));
  const std::string limit = value(node.operands[1]).code;
  const std::string cursor = frame_variable("struct stp_cursor", STP_CURSOR_BYTES);
  line(fmt::format("{} = (struct stp_cursor){{ {}, {}, {}, {}, {}, {}, {}, {} }};", cursor,
                   unit_.global_name(node.index()), keys, wildcards(slice), how.column, how.is_descending ? 1 : 0,
                   c_statistic(how.statistic.value_or(ir::Statistic::count)), how.millionths, limit));
  const size_t unpaid_before = unpaid_work_;
  const std::string found = unique("found");
  const bool may_rest = may_rest_in(node);
  if (may_rest) {
    walked_arrays_.push_back(node.index());
    open(fmt::format("for (stp_walk_start({});;)", unit_.global_name(node.index())));
    rest_if_due();
    line(fmt::format("const void *{} = stp_walk_next(c, &{});", found, cursor));
    line(fmt::format("if (!{}) break;", found));
  } else {
    open(fmt::format("for (const void *{0}; ({0} = stp_cursor_next(c, &{1}));)", found, cursor));
  }
  for (size_t i = 0; i < variables.size(); i++) {
    const bool is_string = variables[i].type == Type::string;
    std::string source = fmt::format("stp_cursor_key(&{}, {}).{}", cursor, i, is_string ? "string" : "number");
    if (how.binds_value && i + 1 == variables.size())
      source = is_string ? "stp_element_string(" + found + ")" : "*(const stp_s64 *)" + found;
    store(written_variable(variables[i]), {source}, variables[i].type);
  }
  if (ir::prints_elements(node)) {
    line(fmt::format("stp_print_element(c, &{}, {});", cursor, found));
    fail_if("STP_FAILED(c)", "", node);
  }
  loop_body(node, node.operands[0]);
  if (may_rest) walked_arrays_.pop_back();
  close();
  close();
  join_path(unpaid_before);
}

void RoutineWriter::each_bucket(const Node& node) {
  open();
  const std::string samples = aggregate(node.operands[2]);
  line(fmt::format("stp_aggregate_extract(c, {}, STP_MIN); /* Fails if it is empty. */", samples));
  fail_if("STP_FAILED(c)", "", node.operands[2]);
  const std::string limit = frame_variable("stp_s64", sizeof(int64_t));
  store(limit, value(node.operands[1]), Type::number);
  const std::string bucket = frame_variable("stp_s64", sizeof(int64_t));
  const size_t unpaid_before = unpaid_work_;
  open(fmt::format("for ({0} = 0; {0} < {1} && {0} < {2}; {0}++)", bucket, node.get<ir::Histogram>().bucket_count(),
                   limit));
  store(written_variable(node.operands[3]), {bucket}, Type::number);
  loop_body(node, node.operands[0]);
  close();
  close();
  join_path(unpaid_before);
}

void RoutineWriter::attempt(const Node& node) {
  const std::string message = node.operands.size() > 2 ? written_variable(node.operands[2]) : "STP_NULL";
  const std::string caught = unique("caught");
  const std::string outer = std::exchange(on_failure_, caught);
  open();
  statements(node.operands[0]);
  close();
  on_failure_ = outer;
  const size_t unpaid_without_error = unpaid_work_;
  open("if (0)");
  catch_error(caught, message, node);
  statements(node.operands[1]);
  close();
  join_path(unpaid_without_error);
}

void RoutineWriter::erase(const Node& target) {
  const std::string name = variable(target);
  if (is_per_thread(target)) line("if (stp_has_thread_values(c))");
  if (target.op == Op::element) {
    const std::string keys = pack(target.operands, values(target.operands));
    const unsigned any = wildcards(target.operands);
    const std::string array = unit_.global_name(target.index());
    line(any != 0 ? fmt::format("stp_slice_erase(c, {}, {}, {});", array, keys, any) : remove(target.index(), keys));
  } else if (target.op == Op::global && !unit_.program().globals[target.index()].keys.empty()) {
    line(fmt::format("stp_map_clear({});", unit_.global_name(target.index())));
  } else if (target.type == Type::aggregate) {
    line(fmt::format("stp_aggregate_clear({}, &globals[{}]);", name, unit_.global_position(target.index())));
  } else {
    line(target.type == Type::string ? "stp_string_clear(" + name + ");" : name + " = 0;");
  }
}

void RoutineWriter::leave(const Node& node) {
  if (!node.operands.empty()) {
    const Value returned = value(node.operands[0]);
    if (routine_.result != Type::none) store("result", returned, routine_.result);
  }
  needs_.unpaid_work = std::max(needs_.unpaid_work, unpaid_work_);
  line("goto out;");
}

}  // namespace spile::emit
