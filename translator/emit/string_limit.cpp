#include "emit/string_limit.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <climits>

#include "base/text.hpp"
#include "ir/build.hpp"
#include "ir/format.hpp"

namespace spile::emit {
namespace {

/// Code such as `char copy[MAXSTRINGLEN]` was written for a size that fits a kernel's stack.
bool sizes_array_by_limit(const std::string& code) {
  for (size_t open = code.find('['); open != std::string::npos; open = code.find('[', open + 1)) {
    const std::string_view inside = std::string_view(code).substr(open + 1, code.find_first_of("[]", open + 1) - open);
    if (contains(inside, "MAXSTRINGLEN")) return true;
  }
  return false;
}

bool keeps_strings_on_stack(const ir::Program& program) {
  return std::ranges::any_of(program.embedded_blocks, sizes_array_by_limit, &ir::EmbeddedCode::code) ||
         std::ranges::any_of(program.routines, [](const ir::Routine& routine) {
           return routine.is_used && sizes_array_by_limit(routine.embedded.code);
         });
}

struct Longest {
  int64_t length = 0;
  Location where;

  void consider(size_t other, const Location& place) {
    if (static_cast<int64_t>(other) > length) *this = {static_cast<int64_t>(other), place};
  }

  void consider(const ir::Node& node) {
    if (node.op == ir::Op::string && !ir::is_table(node)) consider(node.text().size(), node.where);
    if (node.op != ir::Op::format || node.number == 0) return;
    size_t text = 0;
    for (const ir::FormatPiece& piece : node.get<ir::Format>().pieces) text += piece.text.size();
    consider(text, node.where);
  }
};

}  // namespace

void fit_strings(Limits& limits, const ir::Program& program, const std::vector<std::string>& settings) {
  if (limits.strings_are_limited) return;
  Longest longest;
  for (const std::string& setting : settings) longest.consider(setting.size(), {});
  for (const ir::Global& global : program.globals) {
    if (global.is_used && global.initial_value) longest.consider(*global.initial_value);
  }
  for (const ir::Routine& routine : program.routines) {
    if (routine.is_used) ir::walk_routine(routine, [&](const ir::Node& node) { longest.consider(node); });
  }
  if (longest.length >= most_string_bytes) {
    throw Error("string-limit",
                fmt::format("a string of {} bytes is over the limit of {}", longest.length, most_string_bytes - 1),
                longest.where, "split it up");
  }
  if (keeps_strings_on_stack(program)) {
    limits.string_bytes = std::max(limits.usual_string_bytes, longest.length + 1);
    return;
  }
  // In steps, so that settings of different lengths share a cached module.
  const int64_t steps = longest.length / limits.usual_string_bytes + 1;
  limits.string_bytes = std::min(PATH_MAX + steps * limits.usual_string_bytes, most_string_bytes);
}

}  // namespace spile::emit
