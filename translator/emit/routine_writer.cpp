// The frame around a routine's statements: its variables, its locks, and its way out.
#include "emit/routine_writer.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "emit/embedded.hpp"

namespace spile::emit {
namespace {

using ir::Node;
using ir::Op;
using ir::Type;
using Kind = ir::Routine::Kind;

/// More numbers than this go in the frame: the stack may be an interrupt's.
constexpr size_t max_numbers_on_stack = 24;
constexpr size_t max_indent = 20;
constexpr size_t longest_quoted_token = 40;

std::string describe(const Location& where) {
  const std::string_view token = where.text().substr(0, longest_quoted_token);
  const bool is_word = !token.empty() &&
                       (std::isalpha(static_cast<unsigned char>(token[0])) != 0 || contains("_$@", token.substr(0, 1)));
  return fmt::format("{} '{}' at {}", is_word ? "identifier" : "operator", token, where.describe());
}

}  // namespace

RoutineWriter::RoutineWriter(Unit& unit, size_t routine, const std::vector<size_t>& frame_bytes)
    : unit_(unit), index_(routine), routine_(unit.program().routines[routine]), frame_bytes_(frame_bytes) {}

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
  return frame_used_ - bytes;
}

std::string RoutineWriter::failure(const Node& node) const {
  std::string jump = "goto " + on_failure_ + ";";
  if (!node.where) return jump;
  const bool is_users = node.where.in_user_code();
  const bool needs_no_place = is_users && (ir::own_effects(node) & ir::speaks_for_script) != 0;
  return fmt::format("stp_place_error(c, {}, {}); {}", c_quote(needs_no_place ? "" : describe(node.where.outermost())),
                     is_users ? 1 : 0, jump);
}

void RoutineWriter::check(const Node& node) {
  line(fmt::format("if (STP_FAILED(c)) {{ {} }}", failure(node)));
}

void RoutineWriter::fail_if(const std::string& condition, const std::string& raise, const Node& node) {
  line(fmt::format("if (stp_unlikely({})) {{ {} {} }}", condition, raise, failure(node)));
}

std::string RoutineWriter::signature() const {
  std::vector<std::string> parameters;
  for (size_t i = 0; i < routine_.parameter_count; i++) {
    parameters.push_back(c_type(routine_.locals[i].type) + c_name('a', i, routine_.locals[i].name));
  }
  return "static " + c_signature(unit_.function_name(index_), routine_.result, "char *frame", parameters);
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

  size_t numbers = 0;
  for (size_t i = 0; i < routine_.locals.size(); i++) {
    const ir::Local& local = routine_.locals[i];
    const bool is_parameter = i < routine_.parameter_count;
    const bool is_string = local.type == Type::string;
    const std::string argument = c_name('a', i, local.name);
    locals_.push_back(is_parameter && !(is_string && is_written[i]) ? argument : c_name('l', i, local.name));
    if (locals_[i] == argument || !(is_used[i] || is_parameter)) continue;
    if (is_string) {
      line(fmt::format("struct stp_string *const {} = STP_FRAME_STRING({});", locals_[i],
                       reserve(unit_.string_bytes())));
      line(is_parameter ? fmt::format("stp_string_copy({}, {});", locals_[i], argument)
                        : fmt::format("stp_string_clear({});", locals_[i]));
    } else if (++numbers <= max_numbers_on_stack) {
      line(fmt::format("stp_s64 {} = 0;", locals_[i]));
    } else {
      locals_[i] = fmt::format("(*STP_IN_FRAME(stp_s64, {}))", reserve(sizeof(int64_t)));
      line(locals_[i] + " = 0;");
    }
  }
}

/// The saved locals are those that the entry sets and the return reads.
void RoutineWriter::transfer_saved_locals(bool is_at_entry) {
  std::vector<bool> is_read(routine_.locals.size());
  std::vector<bool> is_set(routine_.locals.size());
  ir::for_each_access(routine_.body, [&](const ir::Access& access) {
    if (!access.is_global) is_read[access.index] = true;
  });
  ir::for_each_access(routine_.entry_body, [&](const ir::Access& access) {
    if (!access.is_global) is_set[access.index] = true;
  });
  for (size_t i = 0; i < routine_.locals.size(); i++) {
    const ir::Local& local = routine_.locals[i];
    if (!local.is_saved || !is_read[i] || !is_set[i]) continue;
    const bool is_string = local.type == Type::string;
    const std::string saved = fmt::format("{}((char *)c->entry_data + {})",
                                          is_string ? "(struct stp_string *)" : "*(stp_s64 *)", entry_bytes_);
    store(is_at_entry ? saved : locals_[i], {is_at_entry ? locals_[i] : saved}, local.type);
    entry_bytes_ += is_string ? unit_.string_bytes() : sizeof(int64_t);
  }
}

void RoutineWriter::declare_locks(const Node& body) {
  if (routine_.kind != Kind::handler) return;
  std::string uses;
  bool uses_tallies = false;
  for (const auto& [global, use] : unit_.calls().global_uses(body)) {
    if (!unit_.is_guarded(global)) continue;
    has_locks_ = true;
    if (unit_.facts(global).is_tally) {
      uses_tallies = true;
    } else {
      uses += fmt::format(" {{ &lock{}, {} }},", global, use.writes || use.sorts ? 1 : 0);
    }
  }
  if (!has_locks_) return;
  gathers_ = uses_tallies && !is_frequent();
  if (uses_tallies && !gathers_) uses += " { STP_OWN_TALLY_LOCK, 1 },";
  line("static const struct stp_lock_use locks[] = {" + uses + " };");
  line("_Bool is_locked = 0;");
}

/// Locks are taken as late as possible, so that a hit which a handler turns away takes none.
void RoutineWriter::lock_before(const Node& node) {
  if (!has_locks_ || is_surely_locked_) return;
  const std::map<size_t, ir::GlobalUse> uses = unit_.calls().global_uses(node);
  if (std::none_of(uses.begin(), uses.end(), [&](const auto& use) { return unit_.is_guarded(use.first); })) return;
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

std::string RoutineWriter::write_handler(bool is_at_entry) {
  const Node& body = is_at_entry ? routine_.entry_body : routine_.body;
  open();
  line("char *const frame = c->frames;");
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
  const bool counts_nesting = unit_.counts_nesting(index_);
  open();
  if (routine_.result == Type::number) line("stp_s64 result = 0;");
  if (routine_.result == Type::string) line("stp_string_clear(result);");
  if (counts_nesting) line("if (stp_unlikely(!stp_enter_call(c))) " + leave);
  declare_locals(routine_.body);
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
    note_callee(overload);
    const Value given = invoke(unit_.function_name(overload), routine_.result, {"c", "frame"}, arguments, {"result"});
    if (routine_.result == Type::number) line("result = " + given.code + ";");
    line("if (c->last_error != stp_declined) goto out;");
    line("c->last_error = STP_NULL;");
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
