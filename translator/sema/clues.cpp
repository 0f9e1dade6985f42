#include "sema/clues.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "ir/build.hpp"
#include "syntax/habits.hpp"

namespace spile::sema {
namespace {

using syntax::Habit;
using syntax::Report;

/// Whose memory holds the text, if this is a pointer to characters.
std::optional<ir::Space> space_of_text(const debuginfo::Object& pointer) {
  std::optional<ir::Space> space;
  try {
    const debuginfo::ObjectPtr first = pointer.element(ir::number(0));
    if (!contains(first->type_name(), "char") || contains(first->type_name(), "*")) return std::nullopt;
    const ir::Node read = first->read();
    ir::walk(read, [&](const ir::Node& part) {
      if (part.is(ir::Primitive::load)) space = static_cast<ir::Space>(part.operands[0].number);
    });
  } catch (const Error&) {
    return std::nullopt;
  }
  return space;
}

Habit pointer_as_text(ir::Space space) {
  const bool is_user = space == ir::Space::user;
  return {"type-mismatch", "VALUE", is_user ? "user_string(#1)" : "kernel_string(#1)",
          "type mismatch: a string is needed here, but this is only the address of one",
          is_user ? "read it with user_string(#1)"
                  : "read it with kernel_string(#1), or with user_string() if the kernel declares it __user"};
}

bool has_variable(const probes::DerivedProbe* site, const std::string& name) {
  if (!site) return false;
  try {
    site->variable(name);
    return true;
  } catch (const Error&) {
    return site->entry() != site && has_variable(site->entry(), name);
  }
}

bool is_plain_function(library::Library& library, const std::string& name) {
  return std::ranges::any_of(library.functions(name), [](const auto& definition) {
    return definition.item->parameters.empty() && !definition.item->is_private;
  });
}

/// A value that one handler sets and another reads.
bool explain_as_shared(Report& report, const std::vector<Report>& all, syntax::Rewriter& rewriter) {
  const auto assignment = std::ranges::find_if(all, [&](const Report& other) {
    return other.diagnostic.tag == "unused-variable" && other.diagnostic.where.text() == report.diagnostic.where.text();
  });
  const Habit shared{.tags = "never-assigned",
                     .pattern = "NAME",
                     .message = "never-assigned local variable '#1': each handler and function has its own",
                     .hint = "to share it, declare 'global #1'",
                     .declaration = "global #1"};
  if (assignment == all.end() || !rewriter.apply(shared, report)) return false;
  report.diagnostic.notes.push_back({"this assigns another", assignment->diagnostic.where});
  report.extents.push_back(assignment->diagnostic.where);
  return true;
}

bool explain_as_c_macro(Diagnostic& diagnostic, const std::string& name) {
  const std::string directive = "#define " + name + " ";
  const size_t at = diagnostic.where.file->text().find(directive);
  if (at == std::string::npos) return false;
  const Location place{diagnostic.where.file, static_cast<uint32_t>(at), static_cast<uint32_t>(directive.size())};
  diagnostic.notes.push_back({"# starts a comment, so this defines nothing", place});
  diagnostic.hint = "write 'global " + name + " = VALUE', or make a macro with @define";
  diagnostic.fix = {{place, "global " + name + " = "}};
  return true;
}

bool looks_like_constant(const std::string& name) {
  return name.size() > 2 && std::ranges::none_of(name, [](char letter) { return letter >= 'a' && letter <= 'z'; });
}

}  // namespace

void Clues::note(const Location& where, const probes::DerivedProbe* site, debuginfo::ObjectPtr pointer) {
  if (where.in_user_code()) clues_.try_emplace({where.file, where.offset}, Clue{site, std::move(pointer)});
}

const Clues::Clue* Clues::find(const Location& where) const {
  const auto found = clues_.find({where.file, where.offset});
  return found == clues_.end() ? nullptr : &found->second;
}

void Clues::explain_mismatch(Report& report, syntax::Rewriter& rewriter) const {
  Report moved = report;
  Diagnostic& diagnostic = moved.diagnostic;
  // In a comparison it is the string that gets the blame, and the last note has the other side.
  if (contains(diagnostic.message, "a long is needed here, but this is a string") && !diagnostic.notes.empty()) {
    diagnostic.where = diagnostic.notes.back().where;
  } else if (!contains(diagnostic.message, "a string is needed here, but this is a long")) {
    return;
  }
  const Clue* clue = find(diagnostic.where);
  const std::optional<ir::Space> space = clue && clue->pointer ? space_of_text(*clue->pointer) : std::nullopt;
  if (space && rewriter.apply(pointer_as_text(*space), moved)) report = std::move(moved);
}

void Clues::explain(Report& report, const std::vector<Report>& all, syntax::Rewriter& rewriter,
                    library::Library& library) const {
  Diagnostic& diagnostic = report.diagnostic;
  if (diagnostic.tag == "type-mismatch") explain_mismatch(report, rewriter);
  const Clue* clue = find(diagnostic.where);
  if (diagnostic.tag != "never-assigned" || !clue) return;
  const std::string name(diagnostic.where.text());
  if (explain_as_shared(report, all, rewriter) || explain_as_c_macro(diagnostic, name)) return;
  if (is_plain_function(library, name)) {
    rewriter.apply(syntax::misnamed(name, "#1()", "#1 is a function: write #1()"), report);
  } else if (has_variable(clue->site, "$" + name)) {
    rewriter.apply(syntax::misnamed(name, "$#1", "the probed code's variable is written $#1"), report);
  } else if (looks_like_constant(name) && !diagnostic.hint.starts_with("did you mean")) {
    rewriter.apply(
        syntax::misnamed(name, "@const(\"#1\")", "it is always 0; a constant of C is written @const(\"#1\")"), report);
  }
}

}  // namespace spile::sema
