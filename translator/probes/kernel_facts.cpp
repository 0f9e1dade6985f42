#include "probes/kernel_facts.hpp"

#include "base/text.hpp"
#include "probes/images.hpp"
#include "probes/kernel_images.hpp"

namespace spile::probes {
namespace {

using debuginfo::TypePtr;

constexpr int64_t absent = -1;

int64_t offset_of(const TypePtr& structure, const std::string& name) {
  const TypePtr type = debuginfo::underlying(structure);
  for (const debuginfo::Member& member : type->members ? type->members() : std::vector<debuginfo::Member>()) {
    const auto offset = static_cast<int64_t>(member.bit_offset / debuginfo::byte_bits);
    if (member.name == name) return offset;
    if (const int64_t inner = member.name.empty() ? offset_of(member.type, name) : absent; inner != absent)
      return offset + inner;
  }
  return absent;
}

}  // namespace

std::optional<int64_t> kernel_fact(Targets& targets, const std::string& symbol) {
  const std::vector<std::string> words = split(symbol, "$");
  if (words.size() < 2 || !symbol.starts_with("stp_fact_")) return std::nullopt;
  Kernel& kernel = targets.images().kernel();
  if (words[0] == "stp_fact_function") {
    const std::vector<target::Symbol> found = kernel.symbols().named(words[1]);
    return found.size() == 1 ? kernel.position_of(found.front().address).offset : absent;
  }
  const debuginfo::Btf* types = kernel.btf();
  if (!types) {
    throw Error("bpf-lacks", "--runtime=bpf needs BTF, and " + kernel.description() + " has none",
                "leave out --runtime=bpf, to run the script as a module");
  }
  if (words[0] == "stp_fact_enumerator") {
    const std::vector<debuginfo::Constant>& found = types->constants_named(words[1]);
    return found.empty() ? absent : found.front().value;
  }
  const TypePtr type = types->find_type({.kind = debuginfo::Type::Kind::structure, .name = words[1]});
  if (!type) return absent;
  return words.size() > 2 ? offset_of(type, words[2]) : static_cast<int64_t>(debuginfo::size_of(type).value_or(absent));
}

}  // namespace spile::probes
