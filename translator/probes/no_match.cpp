// Explains why a .function or .statement probe point found nothing.
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "debuginfo/dwarf_code.hpp"
#include "probes/code_search.hpp"

namespace spile::probes {
namespace {

using debuginfo::DwarfIndex;
using debuginfo::DwarfInfo;
using Functions = std::vector<const DwarfIndex::Function*>;

constexpr size_t max_listed = 8;
constexpr size_t max_instances_examined = 50;

struct Reason {
  std::string why;
  std::string hint;
};

std::string listing(const std::set<std::string>& names) {
  std::vector<std::string> shown(names.begin(), names.end());
  if (shown.size() <= max_listed) return join(shown, ", ");
  shown.resize(max_listed);
  return fmt::format("{} and {} more", join(shown, ", "), names.size() - max_listed);
}

std::vector<const debuginfo::Instance*> some_instances(const DwarfIndex& index, const Functions& functions) {
  std::vector<const debuginfo::Instance*> instances;
  for (const DwarfIndex::Function* function : functions) {
    for (const debuginfo::Instance& instance : index.instances_of(*function)) {
      if (instances.size() < max_instances_examined) instances.push_back(&instance);
    }
  }
  return instances;
}

Reason wrong_line(const DwarfInfo& dwarf, Functions functions, const CodePattern& pattern, const Request& request) {
  const auto wanted_in = [&](const DwarfIndex::Function& function) {
    return int64_t{pattern.lines_for(function.line)[0].first};
  };
  const auto is_around = [&](const DwarfIndex::Function* f) {
    return wanted_in(*f) >= f->line && wanted_in(*f) < f->line_limit;
  };
  std::stable_partition(functions.begin(), functions.end(), is_around);
  const DwarfIndex::Function& function = *functions.front();
  std::set<std::pair<int64_t, uint32_t>> by_distance;
  for (const debuginfo::Instance* instance : some_instances(dwarf.index(), {&function})) {
    for (const debuginfo::Statement& statement : debuginfo::first_statements(dwarf, *instance)) {
      by_distance.emplace(std::abs(statement.line - wanted_in(function)), statement.line);
    }
  }
  std::set<uint32_t> nearest;
  for (const auto& [distance, line] : by_distance) {
    if (nearest.size() < max_listed / 2) nearest.insert(line);
  }
  std::vector<std::string> lines;
  for (const uint32_t line : nearest) lines.push_back(std::to_string(line));
  return {
      request.has("statement") ? "that line has no code" : "no such function holds that line",
      fmt::format("the nearest lines with code in '{}' are {}{}", dwarf.index().full_name(function), join(lines, ", "),
                  request.has("statement") && !request.has("nearest") ? "; .nearest picks the closest" : "")};
}

Reason wrong_label(const DwarfInfo& dwarf, const Functions& functions) {
  std::set<std::string> names;
  for (const debuginfo::Instance* instance : some_instances(dwarf.index(), functions)) {
    for (const debuginfo::Label& label : debuginfo::labels_of(dwarf, *instance)) names.insert(label.name);
  }
  return {"the function has no such label, or the compiler removed it",
          names.empty() ? "it has none with an address; probe a line" : "it has " + listing(names)};
}

Reason wrong_callee(Image& image, const Functions& functions) {
  const DwarfIndex& index = image.dwarf()->index();
  std::set<std::string> names;
  for (const debuginfo::Instance* instance : some_instances(index, functions)) {
    for (const debuginfo::Callee& callee : debuginfo::callees_of(*image.dwarf(), *instance)) {
      const std::string name =
          callee.instance
              ? index.full_name(index.function_of(*callee.instance))
              : std::string(image.symbols().function_containing(callee.address).value_or(target::Symbol()).name);
      const bool is_inlined = callee.instance != nullptr && callee.instance->is_inlined();
      names.insert(name + (callee.is_tail_call ? " (a tail call, which needs -DSTAP_CALLEE_MATCHALL)" : "") +
                   (is_inlined ? " (inlined)" : ""));
    }
  }
  return {"the function has no such callee",
          names.empty() ? "only direct calls within one file count, and only optimised code records them"
                        : "it calls " + listing(names)};
}

/// When the name is known, something else in the probe point must have ruled it out.
std::optional<Reason> ruled_out(Image& image, const CodePattern& pattern, const Request& request) {
  const DwarfInfo* dwarf = image.dwarf();
  const Functions named = dwarf ? functions_matching(dwarf->index(), {pattern.function}) : Functions();
  const Functions functions = dwarf ? functions_matching(dwarf->index(), pattern) : Functions();
  const std::vector<target::Symbol> symbols = image.symbols().matching(pattern.function);
  const auto has_symbol = [&](target::SymbolKind kind) {
    return std::any_of(symbols.begin(), symbols.end(),
                       [&](const target::Symbol& symbol) { return symbol.kind == kind; });
  };
  if (!named.empty() && functions.empty()) {
    std::set<std::string> files;
    NearNames near(base_name(pattern.file));
    for (const DwarfIndex::Function* function : named) files.insert(dwarf->index().text(function->file));
    for (const std::string& file : files) near.consider(base_name(file));
    if (has_wildcard(pattern.function))
      return Reason{"no such function comes from that file", near.hint("check the file's name")};
    return Reason{"it does not come from that file", "it is defined in " + listing(files)};
  }
  if (!functions.empty() && request.has("label")) return wrong_label(*dwarf, functions);
  if (!functions.empty() && (request.has("callee") || request.has("callees"))) return wrong_callee(image, functions);
  const bool is_called = has_symbol(target::SymbolKind::function);
  const bool is_filtered =
      request.has("call") || request.has("return") || request.has("exported") || request.has("inline");
  if (!functions.empty() && !pattern.lines.empty() && (!is_filtered || (is_called && !request.has("inline"))))
    return wrong_line(*dwarf, functions, pattern, request);
  if (is_called && request.has("exported")) return Reason{"it is not exported", "leave out .exported"};
  if (!functions.empty() && request.has("inline")) return Reason{"it is never inlined", "leave out .inline"};
  if (!functions.empty() && is_filtered) {
    return Reason{"it is inlined wherever it is used, so it has no call or return",
                  "probe it without .call or .return, or probe a function that uses it"};
  }
  if (is_called) return Reason{"it has no debug information", "probe it by its name alone"};
  if (has_symbol(target::SymbolKind::indirect_function)) {
    return Reason{"it is an indirect function, which only picks one of several versions",
                  fmt::format("probe the versions, as function(\"__{0}_*\"), or the program's calls, as plt(\"{0}\")",
                              pattern.function)};
  }
  if (has_symbol(target::SymbolKind::object) && !has_wildcard(pattern.function))
    return Reason{"that is a variable", "watch it with a .data probe"};
  if (const auto parts = image.symbols().matching(pattern.function + ".part.*"); !parts.empty()) {
    return Reason{"its start is inlined, and only the rest is called",
                  fmt::format("probe the rest as function(\"{}\"), or {}", parts[0].name, image.dwarf_advice())};
  }
  return std::nullopt;
}

Reason unknown(Image& image, const CodePattern& pattern) {
  if (std::string elsewhere = image.look_elsewhere(pattern.function); !elsewhere.empty())
    return {"it is not there", std::move(elsewhere)};
  NearNames near(debuginfo::ScopedName::parse(pattern.function).name);
  for (size_t i = 0; i < image.symbols().size(); i++) {
    if (image.symbols()[i].kind == target::SymbolKind::function) near.consider(without_suffix(image.symbols()[i].name));
  }
  if (!image.dwarf()) {
    const std::string advice =
        "finding a function that is inlined or has no symbol needs DWARF: " + image.dwarf_advice();
    const std::string names = near.hint();
    return {"the name is unknown", names.empty() ? advice : names + " If not, " + advice};
  }
  for (const DwarfIndex::Function& function : image.dwarf()->index().functions)
    near.consider(image.dwarf()->index().text(function.name));
  return {"the name is unknown", near.hint("list what there is with stap -l and a wildcard")};
}

}  // namespace

Error no_match(const std::vector<Image*>& images, const Request& request) {
  const std::string start = "no match for " + request.point();
  const std::optional<std::string> text = request.text(request.has("statement") ? "statement" : "function");
  if (request.is_optional || !text) return {"no-match", start};
  if (images.size() > 1) {
    return {"no-match", fmt::format("{} in any of {} files", start, images.size()), "name one of them to learn why"};
  }
  Image& image = *images.front();
  const CodePattern pattern = CodePattern::parse(*text);
  std::optional<Reason> reason = ruled_out(image, pattern, request);
  if (!reason) reason = unknown(image, pattern);
  return {"no-match",
          fmt::format("{} in the {} of {}: {}", start, image.dwarf() ? "DWARF and symbols" : "symbols",
                      image.description(), reason->why),
          reason->hint};
}

}  // namespace spile::probes
