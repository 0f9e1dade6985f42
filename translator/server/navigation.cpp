#include "server/navigation.hpp"

#include "base/text.hpp"
#include "driver/manual.hpp"

namespace spile::server {
namespace {

/// In a probe point, that is all of it up to the word's end.
std::string name_at(const Cursor& cursor) {
  if (cursor.place == Cursor::Place::probe_point) {
    const std::string_view rest = cursor.text.substr(cursor.word_start);
    constexpr std::string_view in_name = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.";
    return cursor.point_before_word() + std::string(rest.substr(0, rest.find_first_not_of(in_name)));
  }
  const bool is_code = cursor.place == Cursor::Place::body || cursor.place == Cursor::Place::top_level;
  return is_code && cursor.owner_of_member().empty() ? std::string(cursor.word()) : "";
}

std::vector<Location> definitions_of(const std::string& name, library::Library& library) {
  std::vector<Location> places;
  for (const auto& [file, function] : library.functions(name)) places.push_back(function->name.where);
  for (const auto& [file, global] : library.globals(name)) places.push_back(global->name.where);
  for (const auto& [file, alias] : library.aliases(name)) places.push_back(alias->names[0].where);
  if (const syntax::Macro* macro = name.starts_with('@') ? library.environment().library_macro(name) : nullptr)
    places.push_back(macro->where);
  return places;
}

/// An alias may be followed by a suffix, such as `.return`.
std::string without_suffix(const std::string& name, library::Library& library) {
  for (std::string start = name; contains(start, "."); start.erase(start.rfind('.'))) {
    if (!library.aliases(start).empty()) return start;
  }
  return name;
}

std::string describe_variable(const Document& document, const Cursor& cursor) {
  const std::string points = cursor.points_of_body();
  for (const std::string& variable : points.empty() ? std::vector<std::string>() : variables_at(document, points)) {
    if (variable.starts_with(std::string(cursor.word()) + ":")) return variable;
  }
  return {};
}

}  // namespace

Json hover(const Document& document, const Cursor& cursor) {
  const std::string name = name_at(cursor);
  if (name.empty()) return {};
  const bool is_call = cursor.text.substr(cursor.word_end).starts_with('(');
  std::string text = is_call ? "" : describe_variable(document, cursor);
  if (text.empty()) {
    document.inspect(cursor.text, [&](library::Library& library, probes::Targets&) {
      text = driver::describe_exactly(library, without_suffix(name, library));
    });
  }
  if (text.empty()) return {};
  return Json::object({{"contents", Json::object({{"kind", "plaintext"}, {"value", text}})},
                       {"range", document.range(cursor.word_start, cursor.word_end)}});
}

Json find_definitions(const Document& document, const Cursor& cursor) {
  const std::string name = name_at(cursor);
  std::vector<Json> locations;
  if (name.starts_with('@')) {
    for (const Location& macro : macro_names_in(document.source())) {
      if (macro.text() == name.substr(1)) locations.push_back(location_of(macro, document));
    }
  }
  if (name.empty() || !locations.empty()) return locations;
  document.inspect(cursor.text, [&](library::Library& library, probes::Targets&) {
    for (const Location& place : definitions_of(without_suffix(name, library), library)) {
      // Those that the translator makes have no file.
      const Location where = place.outermost();
      if (document.holds(where) || is_regular_file(where.file->name()))
        locations.push_back(location_of(where, document));
    }
  });
  return locations;
}

}  // namespace spile::server
