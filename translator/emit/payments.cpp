// How a routine pays for its actions and its work as it goes. abi/budget.h has the rules.
#include <fmt/core.h>

#include <utility>

#include "base/text.hpp"
#include "emit/costs.hpp"
#include "emit/routine_writer.hpp"

namespace spile::emit {

using ir::Node;
using ir::Op;

void RoutineWriter::owe(size_t work) {
  unpaid_work_ += work;
}

void RoutineWriter::owe_for_string(const std::string& string, size_t passes) {
  owe(passes * cost_of_string);
  if (unit_.options().limits.string_bytes <= short_string_bytes) return;
  line(fmt::format("stp_owe_work(c, {} * (stp_s64)stp_string_words({}));", 2 * passes, string));
  owe(work_quantum / 4);
}

/// A C condition that is true if the budget does not cover what is unpaid, and `more`.
std::string RoutineWriter::payment_fails(const std::string& more) {
  return fmt::format("!stp_spend_work(c, {}{})", std::exchange(unpaid_work_, 0), more);
}

void RoutineWriter::pay_if_due(const Node& node) {
  if (unpaid_work_ >= work_quantum) fail_if(payment_fails(), "", node);
  needs_.unpaid_work = std::max(needs_.unpaid_work, unpaid_work_);
}

void RoutineWriter::finish(const Node& node, const Value& result) {
  const bool is_call = node.op == Op::call;
  std::vector<std::string> failures;
  if (is_checked_afterwards(node)) failures.emplace_back("STP_FAILED(c)");

  owe(own_cost(node, unit_) + (is_call ? callees_[node.index()].unpaid_work : 0));
  if (has_open_cost(node)) {
    const bool gives_text = node.type == ir::Type::string && result.kind == Value::Kind::temporary_string;
    failures.push_back(
        payment_fails(gives_text ? fmt::format(" + {}L * {}->length", cost_of_made_byte, result.code) : ""));
  } else if (unpaid_work_ >= work_quantum) {
    failures.push_back(payment_fails());
  }
  if (!failures.empty()) fail_if(join(failures, " || "), "", node);
  needs_.unpaid_work = std::max(needs_.unpaid_work, unpaid_work_);
}

void RoutineWriter::charge(size_t actions, const Node& node) {
  pay_if_due(node);
  if (actions == 0) return;
  fail_if(fmt::format("!stp_spend_actions(c, {})", actions), "", node);
  unpaid_work_ = 0;
}

/// An error is dear, so one that is caught is paid for at once.
void RoutineWriter::catch_error(const std::string& label, const std::string& message, const Node& node) {
  line(fmt::format("{}: if (!stp_catch(c, {})) goto {};", label, message, on_failure_));
  unpaid_work_ = work_quantum;
  pay_if_due(node);
}

}  // namespace spile::emit
