// The frame around a routine's statements: its variables, its locks, and its way out.
#include "emit/routine_writer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "emit/costs.hpp"
#include "emit/embedded.hpp"

namespace spile::emit {
namespace {

using ir::Node;
using ir::Op;
using ir::Type;
using Kind = ir::Routine::Kind;

constexpr size_t max_numbers_on_stack = 16;
constexpr size_t max_indent = 20;

}  // namespace

RoutineWriter::RoutineWriter(Unit& unit, size_t routine, const std::vector<RoutineNeeds>& callees)
    : unit_(unit), index_(routine), routine_(unit.program().routines[routine]), callees_(callees) {}

void RoutineWriter::line(const std::string& text) {
  text_.append(std::min(depth_, max_indent), '\t').append(text).append("\n");
}

void RoutineWriter::open(const std::string& head) {
  line(head.empty() ? "{" : head + " {");
  depth_++;
}

void RoutineWriter::close() {
  depth_--;
  line("}");
}

size_t RoutineWriter::reserve(size_t bytes) {
  frame_used_ += bytes;
  own_frame_bytes_ = std::max(own_frame_bytes_, frame_used_);
  needs_.frame_bytes = std::max(needs_.frame_bytes, frame_used_);
  return frame_used_ - bytes;
}

std::string RoutineWriter::frame_variable(const std::string& type, size_t bytes) {
  return fmt::format("(*STP_IN_FRAME({}, {}))", trim(type), reserve(bytes));
}

void RoutineWriter::settle_frame() {
  if (unit_.is_large(index_)) line("STP_SETTLE_FRAME();");
}

std::string RoutineWriter::failure(const Node& node) const {
  std::string jump = "goto " + on_failure_ + ";";
  if (!node.where) return jump;
  return fmt::format("stp_place_error(c, {}, {:d}); {}", c_quote(place_of_error(node)), node.where.in_user_code(),
                     jump);
}

void RoutineWriter::fail_if(const std::string& condition, const std::string& raise, const Node& node) {
  line(fmt::format("if (stp_unlikely({})) {{ {}{} }}", condition, raise, failure(node)));
}

std::string RoutineWriter::signature() const {
  std::vector<std::string> parameters;
  for (size_t i = 0; i < std::min(routine_.parameter_count, max_c_parameters); i++) {
    parameters.push_back(c_type(routine_.locals[i].type) + c_name('a', i, routine_.locals[i].name));
  }
  return (unit_.may_be_inlined(index_) ? "static " : "static STP_NOT_INLINE ") +
         c_signature(unit_.function_name(index_), routine_.result, "char *frame", parameters);
}

void RoutineWriter::declare_locals(const Node& body) {
  std::vector<bool> is_used(routine_.locals.size());
  // Embedded C is free to write to its string arguments.
  std::vector<bool> is_written(routine_.locals.size(), routine_.kind == Kind::embedded_function);
  ir::for_each_access(body, [&](const ir::Access& access) {
    if (access.is_global) return;
    is_used[access.index] = true;
    if (access.writes) is_written[access.index] = true;
  });

  for (size_t i = 0; i < routine_.parameter_count; i++) {
    const ir::Local& parameter = routine_.locals[i];
    locals_.push_back(i < max_c_parameters ? c_name('a', i, parameter.name)
                                           : frame_variable(c_type(parameter.type), sizeof(int64_t)));
  }
  locals_.resize(routine_.locals.size());

  size_t numbers = 0;
  for (size_t i = 0; i < routine_.locals.size(); i++) {
    const ir::Local& local = routine_.locals[i];
    const bool is_parameter = i < routine_.parameter_count;
    const bool is_string = local.type == Type::string;
    if (is_parameter ? !(is_string && is_written[i]) : !is_used[i]) continue;
    if (is_string) {
      const std::string argument = std::exchange(locals_[i], new_string().code);
      if (is_parameter) {
        store(locals_[i], {argument}, Type::string);
      } else {
        line(fmt::format("stp_string_clear({});", locals_[i]));
      }
    } else if (++numbers <= max_numbers_on_stack) {
      locals_[i] = c_name('l', i, local.name);
      line(fmt::format("stp_s64 {} = 0;", locals_[i]));
    } else {
      locals_[i] = frame_variable("stp_s64", sizeof(int64_t));
      line(locals_[i] + " = 0;");
    }
    owe(is_string ? cost_of_string_local : cost_of_local);
  }
}

void RoutineWriter::transfer_saved_locals(bool is_at_entry) {
  for (const size_t i : saved_locals(routine_)) {
    const ir::Local& local = routine_.locals[i];
    const std::string address = fmt::format("((char *)c->entry_data + {})", entry_bytes_);
    if (local.type == Type::string) {
      line(fmt::format("stp_{}_string((void *){}, {});", is_at_entry ? "keep" : "take_kept", address, locals_[i]));
      owe_for_string(locals_[i]);
      entry_bytes_ += unit_.kept_string_bytes();
    } else {
      const std::string saved = "*(stp_s64 *)" + address;
      store(is_at_entry ? saved : locals_[i], {is_at_entry ? locals_[i] : saved}, local.type);
      entry_bytes_ += sizeof(int64_t);
    }
  }
}

void RoutineWriter::declare_locks(const Node& body) {
  if (routine_.kind != Kind::handler) return;
  const plan::Locks locks = unit_.plan().locks_for(body);
  has_locks_ = !locks.empty();
  if (!has_locks_) return;
  std::string uses;
  for (const auto& [global, is_exclusive] : locks.own)
    uses += fmt::format(" {{ &lock{}, {:d} }},", global, is_exclusive);
  locks_stripe_ = locks.uses_stripes && is_frequent();
  if (locks_stripe_) uses += " { STP_OWN_STRIPE_LOCK, 1 },";
  gathers_ = locks.uses_tally_locks && !is_frequent();
  if (locks.uses_tally_locks && !gathers_) uses += " { STP_OWN_TALLY_LOCK, 1 },";
  line("static const struct stp_lock_use locks[] = {" + uses + " };");
  line("_Bool is_locked = 0;");
}

/// Locks are taken as late as possible, so that a hit which a handler turns away takes none.
void RoutineWriter::lock_before(const Node& node) {
  if (!has_locks_ || is_surely_locked_ || unit_.plan().locks_for(node).empty()) return;
  if (locks_stripe_) line("if (!is_locked) stp_choose_stripe(c, stp_fn_tid(c));");
  line("if (!is_locked && !stp_lock_all(c, locks, STP_COUNT_OF(locks))) goto out;");
  if (gathers_) line("if (!is_locked && !stp_gather(c, locks, STP_COUNT_OF(locks))) goto out;");
  line("is_locked = 1;");
  is_surely_locked_ = true;
}

void RoutineWriter::release_locks() {
  open("if (is_locked)");
  if ((unit_.calls().summary(index_).effects & ir::acts) != 0) line("stp_flush(c);");
  if (gathers_) line("stp_finish_gathering();");
  line("stp_unlock_all(c, locks, STP_COUNT_OF(locks));");
  close();
}

void RoutineWriter::rest_if_due() {
  open("if (stp_piece_is_over(c))");
  if (has_locks_) release_locks();
  line("if (!(c = stp_next_piece(c))) return;");
  if (has_locks_) {
    line("if (is_locked && !(is_locked = stp_lock_all(c, locks, STP_COUNT_OF(locks)))) goto out;");
    if (gathers_) line("if (is_locked && !(is_locked = stp_gather(c, locks, STP_COUNT_OF(locks)))) goto out;");
  }
  close();
}

std::string RoutineWriter::write_handler(bool is_at_entry) {
  const Node& body = is_at_entry ? routine_.entry_body : routine_.body;
  open();
  line("char *frame = c->frames;");
  declare_locks(body);
  declare_locals(body);
  if (!is_at_entry) transfer_saved_locals(false);
  statements(body);
  text_ += "out:\n";
  // Even after an error: the return may still come, and must not find garbage.
  if (is_at_entry) transfer_saved_locals(true);
  if (has_locks_) release_locks();
  line("return;");
  close();
  return text_;
}

std::string RoutineWriter::write_function() {
  const std::string leave = routine_.result == Type::number ? "return result;" : "return;";
  const bool counts_nesting = unit_.plan().counts_nesting(index_);
  open();
  if (routine_.result == Type::number) line("stp_s64 result = 0;");
  if (routine_.result == Type::string) line("stp_string_clear(result);");
  if (counts_nesting) line("if (stp_unlikely(!stp_enter_call(c))) " + leave);
  declare_locals(routine_.body);
  if (!unit_.calls().callees(index_).empty())
    line("if (stp_unlikely(stp_stack_is_low(c))) { stp_fail_stack(c); goto out; }");
  pay_if_due(routine_.body);
  if (unit_.calls().is_recursive(index_) && !routine_.where.in_user_code()) charge(1, routine_.body);
  if (routine_.kind == Kind::overload_set) write_overload_set();
  if (routine_.kind == Kind::embedded_function) write_embedded_call();
  statements(routine_.body);
  text_ += "out:\n";
  if (counts_nesting) line("c->nesting--;");
  line(leave);
  close();
  return text_;
}

void RoutineWriter::write_overload_set() {
  Values arguments;
  for (const std::string& local : locals_) arguments.push_back({local});
  for (const size_t overload : routine_.overloads) {
    const Value given = call_routine(overload, arguments, {"result"});
    if (routine_.result == Type::number) line("result = " + given.code + ";");
    owe(callees_[overload].unpaid_work + arguments.size() + 1);
    needs_.unpaid_work = std::max(needs_.unpaid_work, unpaid_work_);
    line("if (c->last_error != stp_declined) goto out;");
    line("c->last_error = STP_NULL;");
    pay_if_due(routine_.body);
  }
  line(fmt::format("stp_fail_overloads(c, {});", c_quote(routine_.name)));
}

void RoutineWriter::write_embedded_call() {
  Values arguments;
  for (const std::string& local : locals_) arguments.push_back({local});
  const size_t spare = reserve(spare_strings(unit_, index_) * unit_.string_bytes());
  const Value given = invoke(embedded_name(unit_, index_), routine_.result, {"c", fmt::format("frame + {}", spare)},
                             arguments, {"result"});
  if (routine_.result == Type::number) line("result = " + given.code + ";");
}

}  // namespace spile::emit
