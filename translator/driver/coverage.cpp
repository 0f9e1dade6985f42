#include "driver/coverage.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <map>

#include "base/text.hpp"
#include "ir/analysis.hpp"
#include "ir/build.hpp"

namespace spile::driver {
namespace {

using ir::Node;
using ir::Op;
using ir::Type;

/// Level 7 keeps the lines off the console.
constexpr const char* natives_in_c = R"(
static stp_u8 coverage_hits[STP_COUNT_OF(coverage_lines)];
void stp_fn_printk(struct stp_context *, stp_s64, const struct stp_string *);

stp_s64 stp_fn___coverage_hit(struct stp_context *c, stp_s64 index)
{
	coverage_hits[index] = 1;
	return 1;
}

stp_s64 stp_fn___coverage_report(struct stp_context *c, stp_s64 count)
{
	for (stp_s64 i = 0; i < count; i++)
		if (coverage_hits[i])
			stp_fn_printk(c, 7, (const struct stp_string *)&coverage_lines[i]);
	return 1;
}
)";

Node call_own_native(const std::string& name, size_t argument) {
  return {Op::native, Type::number, 0, ir::list(ir::number(static_cast<int64_t>(argument))),
          std::make_shared<const ir::Native>(ir::Native{name, Type::number, {Type::number}, ir::acts})};
}

/// Each note of a handler's trail quotes one of its aliases.
std::vector<std::string> aliases_of(const ir::Routine& handler) {
  std::vector<std::string> names;
  for (const Note& note : handler.trail) {
    const size_t start = note.message.find('\'') + 1;
    names.push_back(note.message.substr(start, note.message.rfind('\'') - start));
  }
  return names;
}

class Marker {
 public:
  void mark(ir::Routine& routine) {
    aliases_ = routine.is_handler() ? aliases_of(routine) : std::vector<std::string>();
    // An alias has fired once the prologues have let the hit through to the user's own code.
    std::vector<Node>& body = routine.body.operands;
    const auto is_users = [](const Node& node) { return node.where && node.where.in_user_code(); };
    const auto prologue_size = std::find_if(body.begin(), body.end(), is_users) - body.begin();
    mark(routine.entry_body, routine, true);
    mark(routine.body, routine, true);
    for (const std::string& alias : aliases_) body.insert(body.begin() + prologue_size, hit("alias " + alias));
    if (routine.kind == ir::Routine::Kind::function && !routine.where.in_user_code())
      body.insert(body.begin(), hit("function " + routine.name));
  }

  size_t count() const { return indices_.size(); }

  std::string lines_in_c() const {
    std::string rows;
    size_t longest = 0;
    for (const auto& [name, index] : indices_) {
      const std::string line = "spile-hit " + name;
      rows += fmt::format("\t[{}] = {{ {}, {} }},\n", index, line.size(), c_quote(line));
      longest = std::max(longest, line.size());
    }
    return fmt::format("static const STP_STRING_STORAGE({}) coverage_lines[] = {{\n{}}};\n", longest, rows);
  }

 private:
  Node hit(const std::string& name) {
    return call_own_native("__coverage_hit", indices_.try_emplace(name, indices_.size()).first->second);
  }

  void mark(Node& node, const ir::Routine& routine, bool is_statement) {
    for (size_t i = 0; i < node.operands.size(); i++) {
      const bool holds_statement = node.op == Op::block ? is_statement : ir::is_statement_operand(node, i);
      mark(node.operands[i], routine, holds_statement);
    }
    if (node.op == Op::native && !node.get<ir::Native>().is_implicit) {
      mark_native(node, is_statement);
    } else if (is_statement && node.op == Op::assign && node.operands[0].op == Op::local &&
               !node.where.in_user_code()) {
      const std::string& variable = routine.locals[node.operands[0].index()].name;
      node = ir::block(ir::list(std::move(node)));
      for (const std::string& alias : aliases_)
        node.operands.push_back(hit(fmt::format("variable {}:{}", alias, variable)));
    }
  }

  void mark_native(Node& node, bool is_statement) {
    Node note = hit("function " + node.get<ir::Native>().name);
    const Type type = node.type;
    if (is_statement) {
      node = ir::block(ir::list(std::move(note), std::move(node)));
    } else if (type != Type::none) {
      // The IR has no comma operator, but a hit is always true.
      Node unused = type == Type::string ? ir::string("") : ir::number(0);
      node = Node(Op::select, type, 0, ir::list(std::move(note), std::move(node), std::move(unused)));
    }
  }

  std::map<std::string, size_t> indices_;
  std::vector<std::string> aliases_;
};

/// It runs after every other probe, however the script ends.
void add_report(ir::Program& program, size_t count) {
  ir::Routine& handler = program.routines.emplace_back(ir::Routine{ir::Routine::Kind::life_handler, "coverage"});
  handler.body = ir::block(ir::list(call_own_native("__coverage_report", count)));
  const Location where = program.probes.front().where;
  for (const stp_life_event event : {STP_LIFE_END, STP_LIFE_ERROR}) {
    const ir::Site site{ir::LifeSite{event, std::numeric_limits<int64_t>::max()}, "coverage"};
    program.probes.push_back({site, site.point, where, program.routines.size() - 1});
  }
}

}  // namespace

std::string add_coverage(ir::Program& program) {
  Marker marker;
  for (ir::Routine& routine : program.routines) {
    if (routine.is_used) marker.mark(routine);
  }
  if (marker.count() == 0) return "";
  add_report(program, marker.count());
  return marker.lines_in_c() + natives_in_c;
}

}  // namespace spile::driver
