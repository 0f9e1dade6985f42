#include "sema/natives.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "sema/lowerer.hpp"

namespace spile::sema {
namespace {

struct Attribute {
  std::string_view spelling;
  ir::Effects effects = ir::pure;
  ir::Needs needs = 0;
  std::optional<ir::Sight> sees;
};

constexpr Attribute attributes[] = {
    {"pure"},
    {"fails", ir::may_fail},
    {"raises", ir::may_fail | ir::speaks_for_script},
    {"guru", ir::needs_guru},
    {"needs = kernel", ir::needs_kernel},
    {.spelling = "needs = user_files", .needs = ir::user_files},
    {.spelling = "needs = user_unwinding", .needs = ir::user_files | ir::user_unwinding},
    {.spelling = "needs = user_symbols", .needs = ir::user_files | ir::user_symbols},
    {.spelling = "needs = user_lines", .needs = ir::user_files | ir::user_lines},
    {.spelling = "needs = kernel_lines", .needs = ir::kernel_lines},
    {.spelling = "needs = match_groups", .needs = ir::match_groups},
    {.spelling = "needs = perf_counter", .needs = ir::perf_counter},
    {.spelling = "needs = target_set", .needs = ir::target_set},
    {.spelling = "needs = stack_store", .needs = ir::stack_store},
    {.spelling = "needs = stack_records", .needs = ir::stack_records},
    {.spelling = "needs = user_places", .needs = ir::user_files | ir::user_places},
    {.spelling = "needs = all_registers", .needs = ir::all_registers},
    {.spelling = "sees = nothing", .sees = ir::Sight::nothing},
    {.spelling = "sees = identity", .sees = ir::Sight::identity},
    {.spelling = "sees = own_process", .sees = ir::Sight::own_process},
    {"sees = space"},
    {"has_cheap_form"},
};

const Attribute& attribute_named(const ast::Name& name) {
  const Attribute* known = std::ranges::find(attributes, name.text, &Attribute::spelling);
  if (known != std::end(attributes)) return *known;
  std::vector<std::string> spellings;
  for (const Attribute& attribute : attributes) spellings.emplace_back(attribute.spelling);
  throw Error("bad-native", fmt::format("'{}' is not an attribute", name.text), name.where,
              "use " + join(spellings, ", "));
}

std::shared_ptr<const ir::Native> standard_declaration(const std::string& name, library::Library& library) {
  for (const auto& [file, function] : library.functions(name)) {
    if (!library.is_standard(*file) || !std::holds_alternative<ast::Native>(function->body)) continue;
    ir::Native native = *declare_native(*function);
    native.is_implicit = true;
    return std::make_shared<const ir::Native>(std::move(native));
  }
  throw Error("unknown-function", fmt::format("the script needs '{}', which the standard tapsets lack", name),
              "unset SYSTEMTAP_TAPSET, and add your own tapsets with -I");
}

}  // namespace

std::shared_ptr<const ir::Native> declare_native(const ast::Function& function) {
  ir::Native native{.name = function.name.text, .result = to_ir_type(function.result), .effects = ir::acts};
  if (native.result == ir::Type::unknown) native.result = ir::Type::none;
  for (const ast::Parameter& parameter : function.parameters) {
    native.parameters.push_back(to_ir_type(parameter.type));
    if (parameter.type == ast::TypeName::unspecified) {
      throw Error("bad-native", "a parameter of a native function needs a type", parameter.name.where);
    }
  }
  for (const ast::Name& name : std::get<ast::Native>(function.body).attributes) {
    const Attribute& attribute = attribute_named(name);
    native.effects |= attribute.effects;
    native.needs |= attribute.needs;
    native.sees = attribute.sees.value_or(native.sees);
    if (name.text == "pure") native.effects &= ~ir::acts;
    if (name.text == "sees = space") native.takes_space = true;
    if (name.text == "has_cheap_form") native.has_cheap_form = true;
  }
  return std::make_shared<const ir::Native>(std::move(native));
}

void declare_implicit_natives(ir::Program& program, library::Library& library) {
  std::map<std::string, std::shared_ptr<const ir::Native>> declarations;
  for (ir::Routine& routine : program.routines) {
    ir::walk_routine(routine, [&](ir::Node& node) {
      if (node.op != ir::Op::native || !node.get<ir::Native>().is_implicit) return;
      const auto [entry, is_new] = declarations.try_emplace(node.get<ir::Native>().name);
      if (is_new) entry->second = standard_declaration(entry->first, library);
      node.detail = entry->second;
    });
  }
}

}  // namespace spile::sema
