#include "sema/second_routes.hpp"

#include <fmt/core.h>

namespace spile::sema {
namespace {

constexpr const char* lacking_tag = "lacking-on-route";

bool needs_what_it_lacks(const ir::Routine& handler) {
  bool is_needed = false;
  ir::walk_routine(handler, [&](const ir::Node& node) {
    if (node.op != ir::Op::unresolved || node.detail.index() == 0) return;
    is_needed = is_needed || node.get<Diagnostic>().tag == lacking_tag;
  });
  return is_needed;
}

}  // namespace

Error lacking_on_route(const std::string& variable) {
  return {lacking_tag, fmt::format("this route to the event has no '{}'", variable)};
}

void leave_out_lacking_routes(ir::Program& program) {
  std::vector<bool> is_left_out(program.routines.size());
  for (size_t i = 0; i < program.routines.size(); i++) {
    ir::Routine& handler = program.routines[i];
    is_left_out[i] = handler.is_second_route && needs_what_it_lacks(handler);
    if (is_left_out[i]) handler = {handler.kind, handler.name, handler.where};
  }
  for (ir::Probe& probe : program.probes) {
    if (is_left_out[probe.handler]) probe.site.details = ir::NeverSite();
  }
}

}  // namespace spile::sema
