#include "driver/inventory.hpp"

#include <fmt/core.h>

#include "syntax/printer.hpp"

namespace spile::driver {

std::vector<std::string> list_functions(library::Library& library, bool with_internal) {
  std::vector<std::string> lines;
  for (const std::string_view name : library.names(library::Kind::function)) {
    if (name.starts_with('_') && !with_internal) continue;
    for (const auto& [file, function] : library.functions(std::string(name))) {
      if (!function->is_private) lines.push_back(syntax::print_signature(*function));
    }
  }
  return lines;
}

std::vector<std::string> list_aliases(library::Library& library, bool with_internal) {
  std::vector<std::string> lines;
  for (const std::string_view name : library.names(library::Kind::alias)) {
    if (name.starts_with('_') && !with_internal) continue;
    for (const auto& [file, alias] : library.aliases(std::string(name))) {
      lines.push_back(fmt::format("{} {} {}", name, alias->prologue ? "=" : "+=", syntax::print(alias->points)));
    }
  }
  return lines;
}

}  // namespace spile::driver
