// kprobe.function and kprobe.module(...).function, which need only symbols.
#include <fmt/core.h>

#include <set>

#include "probes/code_probe.hpp"
#include "probes/families.hpp"
#include "probes/images.hpp"
#include "probes/kernel_hazards.hpp"
#include "probes/kernel_site.hpp"

namespace spile::probes {
namespace {

using target::Symbol;

/// "NAME" or "NAME+OFFSET"
struct SymbolPattern {
  std::string name;
  uint64_t offset = 0;
  bool names_one_place = false;  ///< It has an offset, and no wildcard.
};

SymbolPattern parse_pattern(const Request& request) {
  const std::string text = request.text("function").value_or("");
  const size_t plus = text.find('+');
  if (text.empty() || plus == 0) {
    throw Error("empty-name", "the symbol's name is empty", "write SYMBOL, SYMBOL+OFFSET or an address");
  }
  if (plus == std::string::npos) return {text};
  const std::optional<int64_t> offset = parse_integer(text.substr(plus + 1));
  if (!offset || *offset < 0) {
    throw Error("bad-pattern", fmt::format("{} has an offset that is not a number", c_quote(text)),
                "write SYMBOL, SYMBOL+16 or SYMBOL+0x10");
  }
  if (*offset != 0 && request.has("return")) {
    throw Error("bad-pattern", "a .return probe must start at the function's first instruction",
                "leave out the offset");
  }
  return {text.substr(0, plus), static_cast<uint64_t>(*offset), !has_wildcard(text)};
}

DerivedProbes resolve_address(const std::string& text, const Request& request, Targets& targets) {
  const std::optional<int64_t> address = parse_integer(text);
  if (!address) {
    throw Error("bad-pattern", fmt::format("{} is neither a symbol nor an address", c_quote(text)),
                "write SYMBOL, SYMBOL+OFFSET, or an address from /proc/kallsyms after 0x");
  }
  if (request.has("module") || request.has("return")) {
    throw Error("bad-pattern", "an address takes neither .module nor .return", "give the function's name");
  }
  ir::KprobeSite details{.offset = *address, .is_optional = request.is_optional};
  if (!targets.settings().guru_mode) details.hazards = hazardous_functions(targets);
  ir::Site site{std::move(details), fmt::format("kprobe.function(\"{:#x}\")", static_cast<uint64_t>(*address))};
  return only<BareProbe>(std::move(site), targets.images().kernel(), false);
}

void check_not_ambiguous(const std::vector<Image*>& images, const std::string& name) {
  size_t count = 0;
  std::vector<std::string> owners;
  for (Image* image : images) {
    std::set<uint64_t> addresses;
    for (const Symbol& symbol : image->symbols().named(name)) {
      if (symbol.kind == target::SymbolKind::function) addresses.insert(symbol.address);
    }
    count += addresses.size();
    if (!addresses.empty()) owners.push_back(image->description());
  }
  if (count < 2) return;
  throw Error("ambiguous-symbol",
              fmt::format("'{}' is ambiguous: {} functions have that name, in {}", name, count, join(owners, " and ")),
              fmt::format("give the address of one, from /proc/kallsyms, or probe them all with kprobe.function({})",
                          c_quote(name)));
}

std::vector<CodeSite> find_symbols(const std::vector<Image*>& images, const SymbolPattern& pattern) {
  if (pattern.names_one_place) check_not_ambiguous(images, pattern.name);
  std::vector<CodeSite> sites;
  for (Image* image : images) {
    std::set<uint64_t> addresses;
    for (const Symbol& symbol : image->symbols().matching(pattern.name)) {
      const bool is_wanted = !has_wildcard(pattern.name) ||
                             (!contains(symbol.name, ".cold") && pattern.offset < std::max<uint64_t>(symbol.size, 1));
      if (symbol.kind != target::SymbolKind::function || !is_wanted || !addresses.insert(symbol.address).second)
        continue;
      if (pattern.offset > 0 && pattern.offset >= symbol.size) {
        throw Error("bad-offset",
                    fmt::format("offset {:#x} lies beyond '{}', which is {:#x} bytes long", pattern.offset, symbol.name,
                                symbol.size),
                    "give the offset of one of its instructions");
      }
      const std::string name(symbol.name);
      const std::string text = pattern.offset == 0 ? name : fmt::format("{}+{:#x}", name, pattern.offset);
      sites.push_back({.image = image,
                       .address = symbol.address + pattern.offset,
                       .function = name,
                       .point = "function(" + c_quote(text) + ")"});
    }
  }
  return sites;
}

Error unknown_symbol(const std::vector<Image*>& images, const SymbolPattern& pattern, const Request& request) {
  const std::string start = "no match for " + request.point();
  if (request.is_optional || images.size() > 1) return {"no-match", start};
  const target::SymbolTable& symbols = images[0]->symbols();
  NearNames near(pattern.name);
  std::string hint;
  for (size_t i = 0; i < symbols.size(); i++) {
    if (symbols[i].kind != target::SymbolKind::function) continue;
    near.consider(symbols[i].name);
    if (without_suffix(symbols[i].name) == pattern.name && !contains(symbols[i].name, ".cold")) {
      hint = fmt::format("the compiler has left only a changed copy, '{}'", symbols[i].name);
    }
  }
  return {"no-match", fmt::format("{} in the symbols of {}", start, images[0]->description()),
          hint.empty() ? near.hint("an inlined function has no symbol, but kernel.function can find it") : hint};
}

DerivedProbes resolve(const Request& request, Targets& targets) {
  const std::string text = request.text("function").value_or("");
  if (text.find_first_of("0123456789") == 0) return resolve_address(text, request, targets);
  const SymbolPattern pattern = parse_pattern(request);
  const std::vector<Image*> images = kernel_images_of(request, targets);
  std::vector<CodeSite> sites = find_symbols(images, pattern);
  if (sites.empty() && !request.has("module") && !has_wildcard(pattern.name)) {
    std::vector<Image*> modules;
    for (const std::string& name : targets.images().kernel().module_catalogue().modules_with_function(pattern.name)) {
      modules.push_back(targets.images().modules(name).front());
    }
    sites = find_symbols(modules, pattern);
  }
  if (sites.empty()) throw unknown_symbol(images, pattern, request);
  drop_refused(sites, request, targets);

  DerivedProbes probes;
  for (CodeSite& code : sites) {
    const std::string owner = dynamic_cast<KernelSpaceImage&>(*code.image).point();
    const std::string point =
        fmt::format("kprobe.{}{}{}", owner == "kernel" ? "" : owner + ".", code.point, variant_suffix(request));
    code.is_one_of_many = sites.size() > 1;
    refuse_if_hazardous(code, targets);
    probes.push_back(
        std::make_unique<BareProbe>(kprobe_site(code, request, point), *code.image, request.has("return")));
  }
  return probes;
}

}  // namespace

void add_kprobe_probes(PatternTree& tree) {
  for (const char* owner : {"", ".module(string)"}) {
    for (const char* variant : {"", ".call", ".return", ".return.maxactive(long)"}) {
      tree.add(fmt::format("kprobe{}.function(string){}", owner, variant), resolve);
    }
  }
  tree.add("kprobe.statement(long).absolute", resolve_absolute_kprobe);
}

}  // namespace spile::probes
