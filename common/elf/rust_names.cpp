#include "elf/rust_names.hpp"

#include <cstring>
#include <stdexcept>

// Or libiberty declares a basename() that conflicts with the C library's.
#define HAVE_DECL_BASENAME 1
#include <demangle.h>

namespace spile::target {
namespace {

/// A v0 name can refer to its own parts, and so double in length with every few bytes.
constexpr size_t longest_name = 1 << 16;

std::optional<std::string> demangle(const std::string& symbol) {
  const auto append = [](const char* text, size_t length, void* result) {
    if (static_cast<std::string*>(result)->append(text, length).size() > longest_name) throw std::length_error("name");
  };
  std::string name;
  try {
    if (rust_demangle_callback(symbol.c_str(), DMGL_NO_OPTS, append, &name) != 0) return name;
  } catch (const std::length_error&) {
    // There is no other way to stop it.
  }
  return std::nullopt;
}

/// libiberty counts through the lifetimes of a `for<...>`, however many it claims. That is "FG" or "DG" and a number,
/// which may also be part of a name or a hash. There, and only there, another letter would do as well as the G.
bool claims_many_lifetimes(const std::string& symbol) {
  std::string changed = symbol;
  for (size_t at = 1; (at = symbol.find('G', at)) != std::string::npos; at++) {
    if ((symbol[at - 1] == 'F' || symbol[at - 1] == 'D') && symbol.find('_', at) > at + 2) changed[at] = 'H';
  }
  return changed != symbol && !demangle(changed);
}

}  // namespace

std::optional<std::string> demangled_rust_name(std::string_view symbol) {
  const bool is_v0 = symbol.starts_with("_R");
  if (!is_v0 && (!symbol.starts_with("_ZN") || symbol.find("17h") == std::string_view::npos)) return std::nullopt;
  const std::string mangled(symbol);
  return is_v0 && claims_many_lifetimes(mangled) ? std::nullopt : demangle(mangled);
}

}  // namespace spile::target
