#include "probes/kernel_facts.hpp"

#include <fmt/core.h>

#include "base/hash.hpp"
#include "base/installation.hpp"
#include "base/text.hpp"
#include "debuginfo/dwarf_scope.hpp"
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

int64_t configured(const Kernel& kernel, const std::string& option) {
  const std::string config = kernel.files().config();
  if (config.empty()) {
    throw Error("bpf-lacks", fmt::format("this script needs the configuration of {}", kernel.description()),
                fmt::format("put it in /boot/config-{}", kernel.files().release));
  }
  const std::string value = target::config_value(config, "CONFIG_" + option);
  return value == "y" || value == "m" ? 1 : std::strtoll(value.c_str(), nullptr, 0);
}

bool is_at_least(const Kernel& kernel, const std::string& major, const std::string& minor) {
  const std::vector<std::string> own = split(kernel.files().series(), ".");
  return std::pair(std::stoi(own.at(0)), std::stoi(own.at(1))) >= std::pair(std::stoi(major), std::stoi(minor));
}

/// Its distance from _stext, if it moves with that; or else its address.
std::pair<int64_t, bool> place_of(Kernel& kernel, const std::string& name) {
  const auto address_of = [&](const std::string& symbol) -> std::optional<uint64_t> {
    const auto found = kernel.symbols().find(symbol);
    return found ? std::optional(found->address) : std::nullopt;
  };
  std::optional<uint64_t> address = address_of(name);
  // The runtime asks for both of these, which are the same variable in different releases.
  if (!address && (name == "pcpu_hot" || name == "__preempt_count"))
    address = address_of(name == "pcpu_hot" ? "__preempt_count" : "pcpu_hot");
  if (!address) {
    throw Error("bpf-lacks", fmt::format("this script needs {}, which {} does not list", name, kernel.description()),
                "leave out --runtime=bpf, to run the script as a module");
  }
  if (*address < address_of("_stext")) return {*address, false};
  return {kernel.position_of(*address).offset, true};
}

/// An old pahole may give a static function the prototype of an inline one with its name. BPF's trampoline keeps only
/// the arguments in that, and the function would go on with the others spoilt.
bool has_true_prototype(const Kernel& kernel, Image& image, const target::Symbol& function) {
  constexpr int careful_pahole = 125;
  if (function.is_global) return true;
  const std::string pahole = target::config_value(kernel.files().config(), "CONFIG_PAHOLE_VERSION");
  if (parse_decimal(pahole) >= careful_pahole && is_at_least(kernel, "6", "5")) return true;
  const debuginfo::DwarfInfo* dwarf = image.dwarf();
  const debuginfo::Instance* instance = dwarf ? dwarf->index().instance_containing(function.address) : nullptr;
  if (!instance || !image.btf()) return false;
  const std::optional<debuginfo::Signature> given = image.btf()->signature(std::string(function.name));
  return given && given->parameters.size() == debuginfo::signature_of(*dwarf, *instance).parameters.size();
}

/// Its offset from its anchor, if it is the only one of that name in the image and can take a trampoline.
int64_t plain_function(Images& images, const std::string& image_name, const std::string& name) {
  for (KernelSpaceImage* image : images.opened_in_kernel_space()) {
    const std::vector<target::Symbol> found = image->symbols().named(name);
    if (found.size() != 1 || found.front().kind != target::SymbolKind::function) continue;
    const KernelSpaceImage::Position position = image->position_of(found.front().address);
    if (position.anchor->image == image_name)
      return has_true_prototype(images.kernel(), *image, found.front()) ? position.offset : absent;
  }
  return absent;
}

int64_t ask_btf(Kernel& kernel, const std::vector<std::string>& words) {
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

}  // namespace

std::optional<int64_t> KernelFacts::answer(const std::string& symbol) {
  const std::vector<std::string> words = split(symbol, "$");
  if (words.size() < 2 || !symbol.starts_with("stp_fact_")) return std::nullopt;
  Kernel& kernel = targets_.images().kernel();
  if (words[0] == "stp_fact_function") return plain_function(targets_.images(), words[1], words.at(2));
  if (words[0] == "stp_fact_config") return configured(kernel, words[1]);
  if (words[0] == "stp_fact_since") return is_at_least(kernel, words[1], words.at(2)) ? 1 : 0;
  if (words[0] == "stp_fact_symbol") return place_of(kernel, words[1]).first;
  if (words[0] == "stp_fact_moves") return place_of(kernel, words[1]).second ? 1 : 0;
  return of_types(symbol);
}

int64_t KernelFacts::of_types(const std::string& symbol) {
  Kernel& kernel = targets_.images().kernel();
  if (key_.empty()) {
    key_ = "kernel-facts-" + digest({program_identity(), kernel.stamp()});
    const Blob entry = cache_.load(key_).value_or(Blob());
    const std::vector<std::string> words = split(entry.bytes(), " \n");
    for (size_t i = 0; i + 1 < words.size(); i += 2) of_types_[words[i]] = std::stoll(words[i + 1]);
  }
  if (const auto known = of_types_.find(symbol); known != of_types_.end()) return known->second;
  const int64_t value = ask_btf(kernel, split(symbol, "$"));
  has_learned_ = true;
  return of_types_[symbol] = value;
}

void KernelFacts::save() const {
  if (!has_learned_) return;
  std::string text;
  for (const auto& [symbol, value] : of_types_) text += fmt::format("{} {}\n", symbol, value);
  cache_.store(key_, text);
}

}  // namespace spile::probes
