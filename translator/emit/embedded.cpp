#include "emit/embedded.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"

namespace spile::emit {
namespace {

using ir::Type;

/// Makes the compiler report the script's own line and column.
std::string placed(const ir::EmbeddedCode& code) {
  const Location where = code.where.file->name().starts_with('$') ? code.where.outermost() : code.where;
  return fmt::format("#line {} {}\n{}{}\n", where.line(), c_quote(where.file->name()),
                     std::string(where.column() + 1, ' '), code.code);
}

std::vector<size_t> globals_of(const ir::Routine& routine) {
  std::vector<size_t> globals = routine.embedded.globals_read;
  globals.insert(globals.end(), routine.embedded.globals_written.begin(), routine.embedded.globals_written.end());
  return globals;
}

/// Macros that hold for one function.
class MacroScope {
 public:
  void define(const std::string& head, const std::string& body) {
    const std::string name = head.substr(0, head.find('('));
    definitions += fmt::format("#undef {}\n#define {} {}\n", name, head, body);
    removals += fmt::format("#undef {}\n", name);
  }

  std::string definitions, removals;
};

void define_global_access(MacroScope& macros, const Unit& unit, size_t index, bool is_written) {
  const ir::Global& global = unit.program().globals[index];
  if (global.type == Type::aggregate) return;
  std::vector<std::string> parameters;
  std::vector<std::string> keys;
  for (size_t i = 0; i < global.keys.size(); i++) {
    parameters.push_back(fmt::format("key{}", i));
    keys.push_back(global.keys[i] == Type::string
                       ? fmt::format("{{ .string = stp_embedded_key(spare, {0}, key{0}) }}", i)
                       : fmt::format("{{ .number = (key{}) }}", i));
  }
  const size_t position = unit.global_position(index);
  const std::string scalar = fmt::format("STP_GLOBAL({})", position);
  const std::string element =
      fmt::format("STP_GLOBAL_MAP({}), ((union stp_value[]){{ {} }})", position, join(keys, ", "));
  const bool is_string_element = global.type == Type::string && !keys.empty();
  const std::string kind = is_string_element ? "element" : ir::type_name(global.type);
  macros.define(fmt::format("STAP_GLOBAL_GET_{}({})", global.name, join(parameters, ", ")),
                fmt::format("stp_embedded_get_{}({})", kind, keys.empty() ? scalar : "stp_map_find(" + element + ")"));
  if (!is_written) return;
  parameters.emplace_back("value");
  const std::string place = is_string_element ? "c, " + element : "stp_map_insert(c, " + element + ")";
  macros.define(fmt::format("STAP_GLOBAL_SET_{}({})", global.name, join(parameters, ", ")),
                fmt::format("stp_embedded_set_{}({}, value)", kind, keys.empty() ? scalar : place));
}

std::string write_function(const Unit& unit, size_t index) {
  const ir::Routine& routine = unit.program().routines[index];
  const ir::EmbeddedBody& body = routine.embedded;
  // Before version 1.8, arguments were members of THIS. Their names could clash with C's, so use it only if asked.
  const bool uses_this = contains(body.code, "THIS->");
  const bool returns_string = routine.result == Type::string;
  std::string members;
  std::string initial_values;
  MacroScope macros;
  for (size_t i = 0; i < routine.parameter_count; i++) {
    const ir::Local& parameter = routine.locals[i];
    const bool is_string = parameter.type == Type::string;
    const std::string member = uses_this ? parameter.name : c_name('m', i, parameter.name);
    members += fmt::format(" {}{};", is_string ? "char *" : "int64_t ", member);
    const std::string argument = c_name('a', i, parameter.name);
    initial_values += is_string ? " (char *)" + argument + "->text," : " " + argument + ",";
    macros.define("STAP_ARG_" + parameter.name, "THIS->" + member);
  }
  members += returns_string ? " char *__retvalue;" : " int64_t __retvalue;";
  initial_values += returns_string ? " result->text" : " 0";
  macros.define("STAP_RETVALUE", returns_string ? "(*(char (*)[MAXSTRINGLEN])result->text)" : "THIS->__retvalue");
  if (routine.result == Type::none) {
    macros.define("STAP_RETURN", "STP_RETURN_NOTHING");
  } else {
    macros.define("STAP_RETURN", returns_string ? "STP_RETURN_STRING" : "STP_RETURN_LONG");
  }
  for (const size_t global : body.globals_read) define_global_access(macros, unit, global, false);
  for (const size_t global : body.globals_written) define_global_access(macros, unit, global, true);

  const std::string signature = embedded_signature(unit, index);
  std::string text = fmt::format("{0};\n{0}\n{{\n", signature);
  text +=
      fmt::format("\tstruct {{{} }} stp_arguments = {{{} }}, *const THIS __attribute__((unused)) = &stp_arguments;\n",
                  members, initial_values);
  text += macros.definitions + "\tstp_embedded_enter(c);\n";
  if (!body.is_expression) {
    text += "\t{\n" + placed(body) + "\t}\n";
  } else if (routine.result == Type::none) {
    text += "\t{\n" + placed(body) + "\t;}\n";
  } else {
    text += (returns_string ? "\tstp_string_set(result, (\n" : "\tTHIS->__retvalue = (int64_t)((\n") + placed(body) +
            "\t));\n";
  }
  if (!contains(body.code, "CATCH_DEREF_FAULT")) text += "\tCATCH_DEREF_FAULT();\n";
  text +=
      fmt::format("out: __attribute__((unused));\n\tstp_embedded_leave({});\n", returns_string ? "result" : "STP_NULL");
  if (routine.result == Type::number) text += "\treturn THIS->__retvalue;\n";
  return text + macros.removals + "}\n";
}

std::string write_macros(const Options& options) {
  std::vector<Macro> macros{{"MAXSTRINGLEN", std::to_string(options.limits.string_bytes)},
                            {"MAXACTION", std::to_string(options.limits.actions)},
                            {"MAXMAPENTRIES", std::to_string(options.limits.map_entries)},
                            {"MAXBACKTRACE", std::to_string(options.limits.backtrace)}};
  macros.insert(macros.end(), options.macros.begin(), options.macros.end());
  MacroScope scope;
  for (const Macro& macro : macros) scope.define(macro.name, macro.value);
  return scope.definitions;
}

}  // namespace

std::string embedded_name(const Unit& unit, size_t routine) {
  return "stp_embedded_" + unit.function_name(routine);
}

std::string embedded_signature(const Unit& unit, size_t routine) {
  const ir::Routine& function = unit.program().routines[routine];
  std::vector<std::string> parameters;
  for (size_t i = 0; i < function.parameter_count; i++) {
    parameters.push_back(c_type(function.locals[i].type) + c_name('a', i, function.locals[i].name));
  }
  return c_signature(embedded_name(unit, routine), function.result, "char *spare", parameters);
}

size_t spare_strings(const Unit& unit, size_t routine) {
  size_t most = 0;
  for (const size_t global : globals_of(unit.program().routines[routine])) {
    most = std::max(most, unit.program().globals[global].keys.size());
  }
  return most;
}

std::string write_embedded_unit(const Unit& unit) {
  const ir::Program& program = unit.program();
  std::string functions;
  for (size_t i = 0; i < program.routines.size(); i++) {
    const ir::Routine& routine = program.routines[i];
    if (routine.is_used && routine.kind == ir::Routine::Kind::embedded_function) functions += write_function(unit, i);
  }
  const bool has_own_blocks = !program.embedded_blocks.empty() && program.embedded_blocks.back().where.in_user_code();
  if (functions.empty() && !has_own_blocks) return {};

  std::string text = write_macros(unit.options());
  text += fmt::format("#include \"{}/embedded.h\"\n#include \"core/embedded.h\"\n", unit.plan().backend().platform);
  for (const ir::EmbeddedCode& block : program.embedded_blocks) text += placed(block);
  return text + functions;
}

}  // namespace spile::emit
