// The variables that a site sets by itself, as an alias's prologue would. Only those that a handler names are made.
#include "ir/analysis.hpp"
#include "ir/build.hpp"
#include "sema/lowerer.hpp"

namespace spile::sema {

using ir::Node;
using ir::Op;

std::optional<Node> Lowerer::preset(const std::string& name, const Location& where) {
  if (!site_ || !routine_.is_handler() || !site_->has_presets()) return std::nullopt;
  std::optional<Node> found = consult_site()->preset(name, [&](const std::string& global) {
    if (!find_global(global)) throw Error("unknown-variable", "the tapsets lack the global '" + global + "'", where);
    Node read = variable(global, {});
    read.type = ir::Type::number;
    return read;
  });
  if (found) found->where = where;
  return found;
}

std::optional<Node> Lowerer::entry_preset(const std::string& name, const Location& where) {
  return find_global(name) ? std::nullopt : preset(name, where);
}

Node Lowerer::set_presets() {
  struct Uses {
    int reads = 0;
    bool is_written = false;
  };
  std::vector<Uses> uses(routine_.locals.size());
  ir::for_each_access(routine_, [&](const ir::Access& access) {
    if (access.is_global) return;
    uses[access.index].reads += access.reads ? 1 : 0;
    uses[access.index].is_written |= access.writes;
  });

  Node assignments = ir::block();
  for (auto& [local, value] : presets_) {
    // Most hits are filtered out before they reach the one use. In guru mode the value may have changed by then.
    if (uses[local].reads == 1 && !uses[local].is_written && !builder_.options().guru_mode) {
      ir::walk(routine_.body, [&, local = local, &value = value](Node& part) {
        if (part.op == Op::local && part.index() == local) part = value;
      });
      continue;
    }
    Node target(Op::local, ir::Type::unknown, static_cast<int64_t>(local));
    target.where = value.where;
    assignments.operands.emplace_back(Op::assign, ir::Type::unknown, 0, ir::list(std::move(target), value));
  }
  return assignments;
}

}  // namespace spile::sema
