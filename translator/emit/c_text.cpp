#include "emit/c_text.hpp"

#include <fmt/core.h>

#include <array>

#include "base/text.hpp"

namespace spile::emit {

using ir::Type;

std::string c_number(int64_t value) {
  if (value == INT64_MIN) return "(-__LONG_LONG_MAX__ - 1)";
  return value < 0 ? fmt::format("({}LL)", value) : fmt::format("{}LL", value);
}

std::string c_statistic(ir::Statistic statistic) {
  constexpr std::array names{"STP_COUNT",   "STP_SUM",      "STP_MIN",       "STP_MAX",
                             "STP_AVERAGE", "STP_VARIANCE", "STP_PERCENTILE"};
  return names[static_cast<size_t>(statistic)];
}

const char* c_type(Type type) {
  return type == Type::string ? "const struct stp_string *" : "stp_s64 ";
}

std::string c_name(char kind, size_t index, const std::string& name) {
  std::string plain = name;
  std::erase_if(plain, [](char character) { return character == '$' || character == '@'; });
  return fmt::format("{}{}_{}", kind, index, plain);
}

std::string c_signature(const std::string& name, Type result, const std::string& extra,
                        const std::vector<std::string>& parameters) {
  std::vector<std::string> all{"struct stp_context *c"};
  if (!extra.empty()) all.push_back(extra);
  if (result == Type::string) all.emplace_back("struct stp_string *result");
  all.insert(all.end(), parameters.begin(), parameters.end());
  return fmt::format("{} {}({})", result == Type::number ? "stp_s64" : "void", name, join(all, ", "));
}

std::string c_symbol(const ir::Node& call) {
  if (call.is(ir::Primitive::emit_event)) return "stp_emit_event";
  return (call.op == ir::Op::native ? "stp_fn_" : "stp_") + ir::operation_of(call)->name;
}

std::string c_prototype(const ir::Native& native) {
  std::vector<std::string> parameters;
  parameters.reserve(native.parameters.size());
  for (const ir::Type type : native.parameters) parameters.emplace_back(trim(c_type(type)));
  return c_signature("stp_fn_" + native.name, native.result, "", parameters) + ";";
}

}  // namespace spile::emit
