// Source files may give one name to different structures.
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/diagnostics.hpp"
#include "base/text.hpp"
#include "debuginfo/type.hpp"

namespace spile::debuginfo {
namespace {

std::string layout_of(const Type& type) {
  std::string layout = std::to_string(type.size);
  for (const Member& member : type.members()) layout += fmt::format(" {}@{}", member.name, member.bit_offset);
  return layout;
}

bool has_member(const Type& type, const std::string& name) {
  const std::vector<Member> members = type.members();
  return std::any_of(members.begin(), members.end(), [&](const Member& member) { return member.name == name; });
}

Error ambiguity(const std::string& name, const std::vector<TypePtr>& types) {
  std::map<std::string, int> owners;
  for (const TypePtr& type : types) {
    for (const Member& member : type->members()) owners[member.name]++;
  }
  std::vector<std::string> choices;
  for (const TypePtr& type : types) {
    const std::vector<Member> members = type->members();
    const auto own = std::find_if(members.begin(), members.end(), [&](const Member& member) {
      return !member.name.empty() && owners[member.name] == 1;
    });
    const std::string choice = own == members.end() ? "one" : fmt::format("\"{}{{{}}}\"", name, own->name);
    choices.push_back(fmt::format("{} of {} bytes", choice, type->size));
  }
  return {"ambiguous-type", fmt::format("{} different structures are named '{}'", types.size(), name),
          "choose by a member, or name a header that defines it: " + join(choices, ", or ")};
}

}  // namespace

TypePtr sole_type(const TypeName& name, std::vector<TypePtr> candidates) {
  if (candidates.empty()) return nullptr;
  if (name.member.empty() && (candidates.size() == 1 || !candidates.front()->members)) return candidates.front();
  std::set<std::string> layouts;
  std::erase_if(candidates, [&](const TypePtr& type) {
    return !type->members || (!name.member.empty() && !has_member(*type, name.member)) ||
           !layouts.insert(layout_of(*type)).second;
  });
  if (candidates.size() > 1) throw ambiguity(name.name, candidates);
  return candidates.empty() ? nullptr : candidates.front();
}

}  // namespace spile::debuginfo
