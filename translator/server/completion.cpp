#include "server/completion.hpp"

#include <fmt/core.h>

#include <map>

#include "base/text.hpp"
#include "sema/elaborate.hpp"
#include "sema/lowerer.hpp"
#include "syntax/printer.hpp"

namespace spile::server {
namespace {

using library::Kind;

enum class ItemKind { function = 3, member = 5, variable = 6, keyword = 14, point = 23, operation = 24 };

constexpr size_t most_items = 500;
/// A signature takes the parsing of its tapset.
constexpr size_t most_signatures = 12;
/// Fewer would match most of a kernel's functions.
constexpr size_t fewest_letters_of_code = 3;

/// As a built-in pattern has it: timer.ms(long).
std::string shape_of(const std::string& point) {
  const SourceFile source("", point, Origin::user);
  std::string shape;
  for (const syntax::Token& token : tokens_of(source)) {
    const bool is_number = token.kind == syntax::TokenKind::number;
    shape += token.kind == syntax::TokenKind::string ? "string" : is_number ? "long" : token.text();
  }
  return shape;
}

class Completer {
 public:
  Completer(const Document& document, const Cursor& cursor) : document_(document), cursor_(cursor) {}

  Json complete() {
    switch (cursor_.place) {
      case Cursor::Place::top_level:
        for (const char* word : {"probe", "function", "global", "private", "@define"}) offer(word, ItemKind::keyword);
        break;
      case Cursor::Place::probe_point: offer_points(); break;
      case Cursor::Place::string_in_point: offer_code(); break;
      case Cursor::Place::body: offer_in_body(); break;
      default: break;
    }
    std::vector<Json> items;
    for (const auto& [label, item] : items_) items.push_back(item);
    return Json::object({{"isIncomplete", Json::boolean(is_incomplete_)}, {"items", items}});
  }

 private:
  void offer(std::string_view label, ItemKind kind, std::string_view detail = {}) {
    const bool is_hidden = (label.starts_with('_') || label.starts_with("@_")) && !contains(cursor_.prefix(), "_") &&
                           kind != ItemKind::member;
    if (label.starts_with(cursor_.prefix()) && !is_hidden) add(label, kind, detail);
  }

  void add(std::string_view label, ItemKind kind, std::string_view detail = {}) {
    is_incomplete_ = is_incomplete_ || items_.size() == most_items;
    if (items_.size() == most_items) return;
    const std::string text = replace_all(replace_all(std::string(label), "(string)", "(\"\")"), "(long)", "()");
    const Json edit = Json::object({{"range", document_.range(cursor_.word_start, cursor_.offset)}, {"newText", text}});
    items_.try_emplace(
        std::string(label),
        Json::object({{"label", label}, {"kind", static_cast<int>(kind)}, {"detail", detail}, {"textEdit", edit}}));
  }

  /// One component at a time.
  void offer_points() {
    const std::string before = cursor_.point_before_word();
    if (!before.empty() && !before.ends_with('.')) return;
    const auto offer_next = [&](std::string_view name, std::string_view start) {
      if (!name.starts_with(start)) return;
      name.remove_prefix(start.size());
      offer(name.substr(0, name.find('.')), ItemKind::point);
    };
    const std::string shape = shape_of(before);
    for (const std::string& pattern : probes::builtin_probe_points().patterns()) offer_next(pattern, shape);
    document_.inspect(cursor_.text, [&](library::Library& library, probes::Targets&) {
      for (const std::string_view alias : library.names(Kind::alias, before)) offer_next(alias, before);
    });
  }

  /// The names of functions, tracepoints and markers, as -l finds them.
  void offer_code() {
    std::string before = cursor_.point_before_word();
    const bool is_function = before.ends_with(".function(");
    if (!is_function && !before.ends_with(".trace(") && !before.ends_with(".mark(")) return;
    is_incomplete_ = is_function && cursor_.prefix().size() < fewest_letters_of_code;
    if (is_incomplete_) return;
    // Symbols are much quicker to list than the places where functions are inlined.
    if (before == "kernel.function(") before = "kprobe.function(";
    const std::string script = fmt::format("probe {}{}) {{}}", before, c_quote(std::string(cursor_.prefix()) + "*"));
    document_.inspect(script, [&](library::Library& library, probes::Targets& targets) {
      if (targets.diagnostics().failed()) return;
      for (const std::string& point : sema::list_probes(library, probes::builtin_probe_points(), targets,
                                                        document_.options().sema, false, targets.diagnostics())) {
        std::string_view name = std::string_view(point).substr(point.rfind("(\"") + 2);
        name = name.substr(0, name.find_first_of("@\""));
        // A tracepoint may be named without its system.
        if (!name.starts_with(cursor_.prefix())) name.remove_prefix(name.find(':') + 1);
        add(name, ItemKind::function);
      }
    });
  }

  void offer_members(std::string_view owner) {
    constexpr std::string_view stranger = "__no_such_member";
    sema::Options options = document_.options().sema;
    options.keep_unused = true;
    const auto check = [&](library::Library& library, probes::Targets& targets) {
      sema::elaborate(library, probes::builtin_probe_points(), targets, options, targets.diagnostics());
    };
    bool is_found = false;
    const auto take_choices = [&](const Diagnostic& diagnostic, bool /*is_error*/) {
      if (!contains(diagnostic.message, stranger)) return;
      is_found = true;
      for (const std::string& member : diagnostic.choices) offer(member, ItemKind::member);
    };
    const std::string statement = fmt::format("println({}->{})", owner, stranger);
    document_.inspect(cursor_.script_ending_with(statement), check, take_choices);
    // Something earlier in the handler may be half typed too.
    const std::string points = cursor_.points_of_body();
    if (!is_found)
      document_.inspect(fmt::format("probe {} {{ {} }}", points.empty() ? "begin" : points, statement), check,
                        take_choices);
  }

  template <typename Item>
  const Item* first_visible(const std::vector<library::Definition<Item>>& definitions) const {
    for (const auto& [file, item] : definitions) {
      if (!item->is_private || document_.holds(item->name.where)) return item;
    }
    return nullptr;
  }

  void offer_definitions(library::Library& library) {
    const std::vector<std::string_view> functions = library.names(Kind::function, cursor_.prefix());
    // Too many to parse for each key. The editor asks again as the word grows.
    const bool are_many = functions.size() > most_signatures;
    is_incomplete_ = is_incomplete_ || are_many;
    for (const std::string_view name : functions) {
      if (are_many) {
        offer(name, ItemKind::function);
      } else if (const auto* function = first_visible(library.functions(std::string(name)))) {
        offer(name, ItemKind::function, syntax::print_signature(*function));
      }
    }
    for (const std::string_view name : library.names(Kind::global, cursor_.prefix())) {
      if (!name.starts_with("argv_") && (are_many || first_visible(library.globals(std::string(name))) != nullptr)) {
        offer(name, ItemKind::variable, "global");
      }
    }
  }

  void offer_macros() {
    for (const std::string_view name : syntax::builtin_operators()) offer(name, ItemKind::operation);
    for (const Location& macro : macro_names_in(document_.source()))
      offer("@" + std::string(macro.text()), ItemKind::operation, "macro");
  }

  void offer_in_body() {
    if (const std::string_view owner = cursor_.owner_of_member(); !owner.empty()) return offer_members(owner);
    if (cursor_.prefix().starts_with('@')) return offer_macros();
    if (const std::string points = cursor_.points_of_body(); !points.empty()) {
      for (const std::string& variable : variables_at(document_, points)) {
        const size_t colon = variable.find(':');
        offer(variable.substr(0, colon), ItemKind::variable, variable.substr(colon + 1));
      }
    }
    if (cursor_.prefix().starts_with('$')) return;
    for (const std::string& word : syntax::keywords()) offer(word, ItemKind::keyword);
    for (const std::string_view name : sema::print_functions()) offer(name, ItemKind::function);
    document_.inspect(cursor_.text, [&](library::Library& library, probes::Targets&) { offer_definitions(library); });
    bool is_in_body = cursor_.tokens[0].is("function");
    for (const syntax::Token& token : cursor_.tokens) {
      is_in_body = is_in_body || token.is("{");
      if (is_in_body && is_identifier(token.text())) offer(token.text(), ItemKind::variable);
    }
  }

  const Document& document_;
  const Cursor& cursor_;
  std::map<std::string, Json> items_;
  bool is_incomplete_ = false;
};

}  // namespace

Json complete(const Document& document, const Cursor& cursor) {
  return Completer(document, cursor).complete();
}

}  // namespace spile::server
