// ProgramBuilder's embedded C, and the comments by which it declares what it does.
#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "sema/lowerer.hpp"
#include "sema/program_builder.hpp"

namespace spile::sema {
namespace {

using Kind = ir::Routine::Kind;

/// The words of the comments in embedded C, such as "pure" and "pragma:read:total".
std::vector<std::string> annotations(std::string_view code) {
  std::vector<std::string> words;
  for (size_t start = code.find("/*"); start != std::string_view::npos; start = code.find("/*", start)) {
    const size_t end = code.find("*/", start + 2);
    if (end == std::string_view::npos) break;
    words.emplace_back(trim(code.substr(start + 2, end - start - 2)));
    start = end + 2;
  }
  return words;
}

}  // namespace

bool has_annotation(const std::string& code, std::string_view word) {
  const std::vector<std::string> words = annotations(code);
  return std::find(words.begin(), words.end(), word) != words.end();
}

void ProgramBuilder::set_embedded_body(ir::Routine& routine, const ast::EmbeddedC& code, const ast::File* file) {
  routine.kind = Kind::embedded_function;
  routine.embedded.code = code.code;
  routine.embedded.where = code.where;
  for (const std::string& word : annotations(code.code)) {
    routine.embedded.is_pure = routine.embedded.is_pure || word == "pure";
    const std::vector<std::string> parts = split(word, ":");
    if (parts.size() != 3 || parts[0] != "pragma" || (parts[1] != "read" && parts[1] != "write")) continue;
    const std::optional<size_t> global = find_global(parts[2], file, true);
    if (!global)
      throw Error("unknown-variable", fmt::format("this names '{}', which is not a global", parts[2]), code.where);
    if (program_.globals[*global].is_per_thread) {
      throw Error("unknown-variable", fmt::format("embedded C cannot reach '{}', which is each thread's own", parts[2]),
                  code.where, "pass it as an argument");
    }
    (parts[1] == "read" ? routine.embedded.globals_read : routine.embedded.globals_written).push_back(*global);
  }
}

size_t ProgramBuilder::add_embedded_expression(const ast::EmbeddedC& code, ir::Type result,
                                               const std::vector<std::string>& parameters, const Use& use) {
  const std::string key = fmt::format("{} {} {}", code.where.describe(), join(parameters, ","), code.code);
  const auto [entry, is_new] = embedded_expressions_.try_emplace(key, program_.routines.size());
  if (!is_new) return entry->second;
  ir::Routine& routine = program_.routines[add_routine(Kind::embedded_function, "expression", code.where, &use)];
  routine.result = result;
  routine.parameter_count = parameters.size();
  for (const std::string& name : parameters) routine.locals.push_back({{name, code.where}});
  routine.embedded.is_expression = true;
  set_embedded_body(routine, code, use.file);
  return entry->second;
}

}  // namespace spile::sema
