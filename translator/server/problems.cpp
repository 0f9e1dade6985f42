#include "server/problems.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "sema/elaborate.hpp"
#include "syntax/token.hpp"

namespace spile::server {
namespace {

enum Severity { error = 1, warning = 2 };

/// The names in a hint of NearNames.
std::vector<std::string> suggestions_in(std::string_view hint) {
  const size_t start = hint.find("did you mean '");
  if (start == std::string_view::npos) return {};
  const std::vector<std::string> pieces = split(hint.substr(start, hint.find("'?", start) - start), "'");
  std::vector<std::string> names;
  for (size_t i = 1; i < pieces.size(); i += 2) names.push_back(pieces[i].substr(0, pieces[i].find('(')));
  return names;
}

/// The word, at a place or just after it, that is the suggestion misspelt.
std::optional<Location> misspelling_of(const std::string& suggestion, const Location& where) {
  const auto is_in_word = [&](char character) {
    return std::isalnum(static_cast<unsigned char>(character)) != 0 || character == '_' ||
           (contains(suggestion, {&character, 1}) && contains("$@.:/-", {&character, 1}));
  };
  const std::string& text = where.file->text();
  std::vector<Location> words;
  NearNames near(suggestion);
  for (uint32_t at = where.offset; at <= where.offset + where.length && at < text.size(); at++) {
    const uint32_t start = at;
    while (at < text.size() && is_in_word(text[at])) at++;
    if (at > start) near.consider(words.emplace_back(Location{where.file, start, at - start}).text());
  }
  const std::vector<std::string> nearest = suggestions_in(near.hint());
  const auto word = std::ranges::find(words, nearest.empty() ? "" : nearest[0], &Location::text);
  if (word != words.end()) return *word;
  return words.size() == 1 ? std::optional(words[0]) : std::nullopt;
}

class ProblemList {
 public:
  explicit ProblemList(const Document& document) : document_(document) {}

  void add(const Diagnostic& diagnostic, bool is_error) {
    const Location where = place_of(diagnostic);
    has_error_ = has_error_ || is_error;
    // A tapset has no probes, and an argument's value is not known here.
    if (diagnostic.tag == "no-probes" || (diagnostic.tag != "syntax" && depends_on_argument(where))) return;
    std::vector<Json> related;
    if (diagnostic.where && !document_.holds(diagnostic.where))
      related.push_back(note("it arises here", diagnostic.where));
    for (const Note& other : diagnostic.notes) {
      if (other.where) related.push_back(note(other.message, other.where));
    }
    const Json shown =
        Json::object({{"range", where ? range_of(where) : document_.range(0, 0)},
                      {"severity", is_error ? error : warning},
                      {"code", diagnostic.tag},
                      {"source", "stap"},
                      {"message", diagnostic.message + (diagnostic.hint.empty() ? "" : "\nhint: " + diagnostic.hint)},
                      {"relatedInformation", related}});
    problems_.push_back(Json::object({{"diagnostic", shown}, {"actions", actions_for(diagnostic, shown)}}));
  }

  bool has_error() const { return has_error_; }
  const std::vector<Json>& problems() const { return problems_; }

 private:
  /// In the script itself, if anything leads there.
  Location place_of(const Diagnostic& diagnostic) const {
    if (document_.holds(diagnostic.where)) return diagnostic.where;
    if (document_.holds(diagnostic.where.outermost())) return diagnostic.where.outermost();
    for (const Note& note : diagnostic.notes) {
      if (document_.holds(note.where.outermost())) return note.where.outermost();
    }
    return {};
  }

  bool depends_on_argument(const Location& where) const {
    if (!where || !document_.options().arguments.empty()) return false;
    const SourceFile marked("", where.text(), Origin::user);
    return std::ranges::any_of(tokens_of(marked),
                               [](const syntax::Token& token) { return token.kind == syntax::TokenKind::argument; });
  }

  Json note(const std::string& message, const Location& where) const {
    return Json::object({{"location", location_of(where, document_)}, {"message", message}});
  }

  Json action(const std::string& title, const std::vector<Edit>& edits, const Json& shown) const {
    std::vector<Json> changes;
    changes.reserve(edits.size());
    for (const Edit& edit : edits)
      changes.push_back(Json::object({{"range", range_of(edit.where)}, {"newText", edit.text}}));
    return Json::object({{"title", title},
                         {"kind", "quickfix"},
                         {"diagnostics", std::vector<Json>{shown}},
                         {"edit", Json::object({{"changes", Json::object({{document_.uri(), changes}})}})}});
  }

  std::vector<Json> actions_for(const Diagnostic& diagnostic, const Json& shown) const {
    std::vector<Json> actions;
    const auto is_here = [&](const Edit& edit) { return document_.holds(edit.where); };
    if (!diagnostic.fix.empty() && std::ranges::all_of(diagnostic.fix, is_here))
      actions.push_back(action(diagnostic.hint, diagnostic.fix, shown));
    if (!diagnostic.fix.empty() || !document_.holds(diagnostic.where)) return actions;
    for (const std::string& suggestion : suggestions_in(diagnostic.hint)) {
      const std::optional<Location> word = misspelling_of(suggestion, diagnostic.where);
      if (word && word->text() != suggestion)
        actions.push_back(action(fmt::format("write '{}'", suggestion), {{*word, suggestion}}, shown));
    }
    return actions;
  }

  const Document& document_;
  std::vector<Json> problems_;
  bool has_error_ = false;
};

}  // namespace

Json find_problems(const Document& document) {
  ProblemList list(document);
  const auto check = [&](library::Library& library, probes::Targets& targets) {
    if (!list.has_error())
      sema::elaborate(library, probes::builtin_probe_points(), targets, document.options().sema, targets.diagnostics());
  };
  document.inspect(document.source().text(), check,
                   [&](const Diagnostic& diagnostic, bool is_error) { list.add(diagnostic, is_error); });
  return list.problems();
}

}  // namespace spile::server
