#include "debuginfo/type.hpp"

#include <fmt/core.h>

#include <bit>
#include <map>

#include "base/diagnostics.hpp"
#include "base/text.hpp"

namespace spile::debuginfo {
namespace {

using Kind = Type::Kind;

/// Only damaged debug information has a type that is made of itself.
constexpr int max_type_depth = 100;

void check_depth(int depth) {
  if (depth > max_type_depth) {
    throw Error("damaged-file", "the debug information is damaged: a type is defined by itself",
                "reinstall or rebuild it");
  }
}

std::string tagged(const char* keyword, const Type& type) {
  return fmt::format("{} {}", keyword, type.name.empty() ? "{...}" : type.name);
}

std::string spelling_at(const TypePtr& type, int depth) {
  check_depth(depth);
  switch (type->kind) {
    case Kind::none: return "void";
    case Kind::structure: return tagged("struct", *type);
    case Kind::union_type: return tagged("union", *type);
    case Kind::enumeration: return tagged("enum", *type);
    case Kind::pointer: return spelling_at(type->target(), depth + 1) + "*";
    case Kind::reference: return spelling_at(type->target(), depth + 1) + "&";
    case Kind::qualified: return spelling_at(type->target(), depth + 1) + " " + type->name;
    case Kind::function: return "function";
    case Kind::array: {
      std::string lengths;
      TypePtr element = type;
      for (; element->kind == Kind::array; element = element->target()) {
        check_depth(++depth);
        lengths += element->length ? fmt::format("[{}]", *element->length) : "[]";
      }
      return spelling_at(element, depth) + lengths;
    }
    default: return type->name.empty() ? "?" : type->name;
  }
}

}  // namespace

TypePtr underlying(TypePtr type) {
  for (int depth = 0; type->kind == Kind::alias || type->kind == Kind::qualified; depth++) {
    check_depth(depth);
    type = type->target();
  }
  const TypePtr defined = type->definition ? type->definition() : nullptr;
  return defined ? defined : type;
}

std::optional<uint64_t> size_of(const TypePtr& type) {
  uint64_t count = 1;
  TypePtr element = underlying(type);
  for (int depth = 0; element->kind == Kind::array; depth++) {
    check_depth(depth);
    if (!element->length) return std::nullopt;
    count *= *element->length;
    element = underlying(element->target());
  }
  const bool is_declared_only = element->has_members() && !element->members;
  if (element->kind == Kind::none || element->kind == Kind::function || is_declared_only) return std::nullopt;
  return count * element->size;
}

std::string spelling(const TypePtr& type) {
  return spelling_at(type, 0);
}

TypePtr void_type() {
  return std::make_shared<const Type>();
}

TypePtr integer_type(uint64_t size, bool is_signed) {
  static const std::vector<std::string> names = {"char", "short", "int", "long"};
  const std::string name = (is_signed ? "" : "unsigned ") + names.at(std::countr_zero(size));
  return std::make_shared<const Type>(Type{Kind::integer, name, size, is_signed});
}

TypePtr pointer_to(TypePtr target, uint64_t size) {
  return std::make_shared<const Type>(
      Type{.kind = Kind::pointer, .size = size, .target = [target = std::move(target)] { return target; }});
}

TypeName TypeName::parse(const std::string& text) {
  static const std::map<std::string, Kind> keywords = {{"struct", Kind::structure},
                                                       {"class", Kind::structure},
                                                       {"union", Kind::union_type},
                                                       {"enum", Kind::enumeration}};
  // Rust has names that start with a brace, or have one after "::".
  if (const size_t brace = text.find('{'); text.ends_with('}') && brace != std::string::npos && !contains(text, "#")) {
    TypeName chosen = parse(text.substr(0, brace));
    chosen.member = text.substr(brace + 1, text.size() - brace - 2);
    return chosen;
  }
  std::vector<std::string> words = split(text, " \t");
  while (words.size() > 1 && (words[0] == "const" || words[0] == "volatile")) words.erase(words.begin());
  const auto keyword = words.size() > 1 ? keywords.find(words[0]) : keywords.end();
  if (keyword == keywords.end()) return {std::nullopt, join(words, " ")};
  words.erase(words.begin());
  return {keyword->second, join(words, " ")};
}

}  // namespace spile::debuginfo
