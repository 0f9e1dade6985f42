#include "driver/type_listing.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "probes/queries.hpp"

namespace spile::driver {
namespace {

using debuginfo::byte_bits;
using debuginfo::TypePtr;
using Lines = std::vector<std::string>;

/// Only damaged debug information nests further.
constexpr size_t max_depth = 32;

std::string row(const std::string& offset, const std::string& size, size_t depth, const std::string& member) {
  return fmt::format("{:>8} {:>7}  {}{}", offset, size, std::string(2 * depth, ' '), member);
}

/// The members of a base class, or of a type with no name, are shown beneath it, since nothing else can list them.
void add_members(Lines& lines, const debuginfo::Type& type, std::optional<uint64_t> start, size_t depth) {
  for (const debuginfo::Member& member : type.members()) {
    const std::optional<uint64_t> bits =
        start && !member.virtual_table_slot ? std::optional(*start + member.bit_offset) : std::nullopt;
    std::string offset = bits ? std::to_string(*bits / byte_bits) : "virtual";
    std::string size = std::to_string(debuginfo::size_of(member.type).value_or(0));
    if (member.bit_size != 0) {
      if (bits) offset += fmt::format(":{}", *bits % byte_bits);
      size = count_of(member.bit_size, "bit");
    }
    lines.push_back(
        row(offset, size, depth, (member.name.empty() ? "" : member.name + ":") + debuginfo::spelling(member.type)));
    const TypePtr inner = debuginfo::underlying(member.type);
    if (inner->members && (member.name.empty() || member.type->name.empty()) && depth < max_depth)
      add_members(lines, *inner, bits, depth + 1);
  }
}

/// An enumeration may have no name but those of its constants.
TypePtr find(probes::Targets& targets, const std::string& name, const std::string& module) {
  try {
    return probes::type_named(targets, name, module);
  } catch (const Error& error) {
    if (error.diagnostic().tag != "unknown-type") throw;
    try {
      return targets.enumeration(name, module, nullptr);
    } catch (const Error&) {
      Diagnostic unknown = error.diagnostic();
      if (contains(unknown.hint, "@cast"))
        unknown.hint = fmt::format("name a module, program or header that has it: stap --type '{}' MODULE", name);
      throw Error(unknown);
    }
  }
}

}  // namespace

Lines list_type(probes::Targets& targets, const std::string& name, const std::string& module) {
  const TypePtr named = find(targets, name, module);
  const TypePtr type = debuginfo::underlying(named);
  std::string heading = debuginfo::spelling(named);
  if (heading != debuginfo::spelling(type)) heading += " is " + debuginfo::spelling(type);
  if (const std::optional<uint64_t> size = debuginfo::size_of(type)) heading += ", " + count_of(*size, "byte");
  const bool is_enumeration = type->kind == debuginfo::Type::Kind::enumeration;
  if ((type->has_members() && !type->members) || (is_enumeration && !type->enumerators)) {
    throw Error("incomplete-type", fmt::format("the definition of {} is not known here", debuginfo::spelling(type)),
                fmt::format("name a module, program or header that defines it: stap --type '{}' MODULE", name));
  }

  Lines lines{heading};
  if (type->members) {
    lines.push_back(row("offset", "size", 0, "member"));
    add_members(lines, *type, 0, 0);
  }
  for (const debuginfo::Enumerator& constant :
       is_enumeration ? type->enumerators() : std::vector<debuginfo::Enumerator>()) {
    lines.push_back(type->is_signed ? fmt::format("  {} = {}", constant.name, constant.value)
                                    : fmt::format("  {} = {}", constant.name, static_cast<uint64_t>(constant.value)));
  }
  return lines;
}

}  // namespace spile::driver
