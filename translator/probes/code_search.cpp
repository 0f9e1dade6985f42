#include "probes/code_search.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "debuginfo/dwarf_code.hpp"
#include "elf/flat_table.hpp"
#include "probes/callee_search.hpp"
#include "probes/partial_failures.hpp"
#include "probes/targets.hpp"
#include "target/code_map.hpp"

namespace spile::probes {
namespace {

using debuginfo::DwarfIndex;
using debuginfo::DwarfInfo;
using debuginfo::Instance;
using debuginfo::Statement;
using target::Symbol;

/// gcc moves a function's unlikely code to NAME.cold, and may split off its tail as NAME.part.N. No call starts there.
bool is_fragment(std::string_view symbol) {
  return target::is_cold_part(symbol) || contains(symbol, ".part.");
}

bool holds(const std::vector<LineRange>& ranges, uint32_t first, uint32_t last) {
  return std::any_of(ranges.begin(), ranges.end(),
                     [&](const LineRange& range) { return range.first <= last && range.last >= first; });
}

void warn_of_missing_units(Image& image, const Request& request, Diagnostics& diagnostics) {
  const std::string missing = image.dwarf() ? image.dwarf()->index().missing_units() : "";
  if (missing.empty()) return;
  diagnostics.warning({.tag = "no-debug-information",
                       .message = fmt::format("the DWARF of {} lacks {}", image.description(), missing),
                       .where = request.where,
                       .hint = "restore or rebuild what is missing; those source files have no variables or lines"});
}

/// What one probe point finds in one image.
class Search {
 public:
  Search(Image& image, const Request& request, const TargetSettings& settings)
      : image_(image), request_(request), settings_(settings) {}

  std::vector<CodeSite> run() {
    std::vector<CodeSite> sites = request_.has("statement") ? statements() : functions();
    if (request_.has("label")) sites = labels(sites);
    if (request_.has("callee") || request_.has("callees"))
      sites = find_callees(sites, image_, request_, settings_.match_any_caller);
    const bool needs_a_call = request_.has("call") || request_.has("return") || request_.has("exported");
    std::erase_if(sites, [&](const CodeSite& site) {
      const bool is_inlined = site.instance != nullptr && site.instance->is_inlined();
      return (is_inlined ? needs_a_call : request_.has("inline")) || (request_.has("exported") && !is_exported(site));
    });
    return sites;
  }

 private:
  bool is_exported(const CodeSite& site) const {
    const std::optional<Symbol> named = image_.symbols().find(site.function);
    const std::optional<Symbol> symbol =
        named && named->address == site.address ? named : image_.symbols().function_containing(site.address);
    return symbol && image_.is_exported(*symbol);
  }

  Symbol function_at(int64_t number) const {
    const std::optional<Symbol> symbol = image_.symbols().function_containing(image_.address_from_script(number));
    if (symbol) return *symbol;
    throw Error(
        "no-match",
        fmt::format("no function of {} holds the address {:#x}", image_.description(), static_cast<uint64_t>(number)),
        "give an address as nm prints it, not as it is at run time");
  }

  /// What `delete` calls is a destructor by name, which runs the real one. That is probed, unless it is inlined there.
  bool only_wraps_destructor(const Instance& instance, const Symbol& symbol) const {
    const bool needs_a_call = request_.has("call") || request_.has("return") || request_.has("exported");
    return symbol.name.starts_with("_Z") && symbol.name.ends_with("D0Ev") &&
           !(needs_a_call && image_.dwarf()->index().unit_of(instance).is_optimised);
  }

  bool starts_a_call(const Instance& instance) const {
    if (instance.is_inlined()) return !instance.is_tail;
    const std::optional<Symbol> symbol = image_.symbols().function_containing(instance.address);
    // The code of a weak function that another overrides stays in the kernel, but has no symbol.
    if (!symbol || symbol->address != instance.address) return image_.space() == ir::Space::user;
    return !is_fragment(symbol->name) && !only_wraps_destructor(instance, *symbol);
  }

  std::vector<CodeSite> functions(const char* component = "function") const {
    if (const std::optional<int64_t> number = request_.number(component))
      return {site_of(image_, function_at(*number), component)};
    const CodePattern pattern = CodePattern::parse(request_.text(component).value_or(""));
    if (!pattern.file.empty()) image_.require_dwarf("choosing functions by their source file");
    if (request_.has("inline")) image_.require_dwarf("a probe on inlined functions");
    std::vector<CodeSite> sites;
    std::set<uint64_t> entries;
    if (image_.dwarf()) add_described_functions(pattern, component, sites, entries);
    if (!pattern.file.empty() || request_.has("inline")) return sites;
    for (const Symbol& symbol : symbols_matching(pattern.function, sites.empty())) {
      if (entries.insert(symbol.address).second) sites.push_back(site_of(image_, symbol, component));
    }
    if (image_.space() == ir::Space::user) add_indirect_functions(pattern.function, component, sites, entries);
    return sites;
  }

  /// Their own code runs only once, to pick the code that callers get.
  void add_indirect_functions(const std::string& pattern, const char* component, std::vector<CodeSite>& sites,
                              std::set<uint64_t>& entries) const {
    for (Symbol symbol : image_.symbols().matching(pattern)) {
      if (symbol.kind != target::SymbolKind::indirect_function) continue;
      for (const uint64_t address : image_.implementations_of(symbol)) {
        symbol.address = address;
        if (entries.insert(address).second) sites.push_back(site_of(image_, symbol, component));
      }
    }
  }

  void add_described_functions(const CodePattern& pattern, const char* component, std::vector<CodeSite>& sites,
                               std::set<uint64_t>& entries) const {
    const DwarfIndex& index = image_.dwarf()->index();
    const bool has_callees = request_.has("callee") || request_.has("callees");
    const bool takes_inlined =
        has_callees || !(request_.has("call") || request_.has("return") || request_.has("exported"));
    for (const DwarfIndex::Function* function : functions_matching(index, pattern)) {
      if (!spans_lines(image_, *function, pattern)) continue;
      uint64_t last_inlined = 0;
      for (const Instance& instance : index.instances_of(*function)) {
        // Labels and calls lie in a function's fragments too.
        if ((instance.is_inlined() && !takes_inlined) ||
            !(starts_a_call(instance) || has_callees || request_.has("label")))
          continue;
        const bool is_new = instance.is_inlined() ? std::exchange(last_inlined, instance.address) != instance.address
                                                  : entries.insert(instance.address).second;
        if (is_new) sites.push_back(site_in(image_, instance, component, instance.address));
      }
    }
  }

  /// These add assembly code and aliases to what DWARF has, or stand in for it.
  std::vector<Symbol> symbols_matching(const std::string& pattern, bool is_only_source) const {
    std::vector<Symbol> found = image_.symbols().matching(pattern);
    // In Go, any other suffix makes the name of a closure or a method.
    const bool is_go = image_.symbols().find("runtime.text").has_value();
    std::vector<Symbol> copies = image_.symbols().matching(pattern + ".*");
    std::erase_if(copies, [&](const Symbol& copy) {
      return is_go && without_suffix(copy.name) == copy.name && !copy.name.ends_with(".abi0");
    });
    found.insert(found.end(), copies.begin(), copies.end());
    if (!pattern.starts_with("_Z"))
      std::erase_if(found, [](const Symbol& symbol) { return symbol.name.starts_with("_Z"); });
    if (is_only_source && image_.space() == ir::Space::user) {
      const debuginfo::ScopedName wanted = debuginfo::ScopedName::parse(pattern);
      for (const Symbol& symbol : image_.symbols().matching("_Z*")) {
        const debuginfo::ScopedName name = debuginfo::ScopedName::parse(target::demangled_name(symbol.name));
        if (name_matches(wanted.name, name.name.c_str()) && wanted.accepts_scope(name.scope.c_str()))
          found.push_back(symbol);
      }
    }
    std::erase_if(found, [&](const Symbol& symbol) {
      const bool is_asked_for = contains(pattern, ".part") && !contains(symbol.name, ".cold");
      return symbol.kind != target::SymbolKind::function || (is_fragment(symbol.name) && !is_asked_for);
    });
    // Of several names for one function, the plainest.
    std::stable_sort(found.begin(), found.end(), [](const Symbol& a, const Symbol& b) {
      return a.name.find_first_not_of('_') < b.name.find_first_not_of('_');
    });
    return found;
  }

  CodeSite statement_at(int64_t number) const {
    const Symbol function = function_at(number);
    CodeSite site = site_of(image_, function, "statement");
    site.address = image_.address_from_script(number);
    site.point = fmt::format("statement({:#x})", static_cast<uint64_t>(number));
    if (site.address == function.address) return site;
    const DwarfInfo& dwarf = image_.require_dwarf("a probe inside a function");
    site.instance = dwarf.index().instance_containing(site.address);
    if (site.instance && debuginfo::starts_instruction(dwarf, *site.instance, site.address)) return site;
    throw Error("not-a-statement",
                fmt::format("no statement of '{}' starts at {:#x}", site.function, static_cast<uint64_t>(number)),
                "give an address from the line table, as 'objdump --dwarf=decodedline' lists them");
  }

  /// With .nearest, a line with no code stands for the closest that has some.
  std::vector<Statement> chosen(const std::vector<Statement>& statements, const std::vector<LineRange>& lines) const {
    std::vector<Statement> found;
    for (const LineRange& range : lines) {
      const size_t before = found.size();
      std::copy_if(statements.begin(), statements.end(), std::back_inserter(found),
                   [&](const Statement& statement) { return holds({range}, statement.line, statement.line); });
      if (found.size() > before || statements.empty() || !request_.has("nearest")) continue;
      const auto distance = [&](const Statement& statement) {
        return statement.line < range.first ? std::pair(range.first - statement.line, 1)
                                            : std::pair(statement.line - range.last, 0);
      };
      found.push_back(*std::min_element(statements.begin(), statements.end(),
                                        [&](auto& a, auto& b) { return distance(a) < distance(b); }));
    }
    return found;
  }

  std::vector<CodeSite> statements() const {
    if (const std::optional<int64_t> number = request_.number("statement")) return {statement_at(*number)};
    const CodePattern pattern = CodePattern::parse(request_.text("statement").value_or(""));
    if (pattern.lines.empty()) return functions("statement");
    const DwarfInfo& dwarf = image_.require_dwarf("a probe on a source line");
    std::vector<CodeSite> sites;
    std::set<std::tuple<uint64_t, uint32_t, uint32_t>> seen;
    for (const DwarfIndex::Function* function : functions_matching(dwarf.index(), pattern)) {
      std::vector<LineRange> lines = pattern.lines_for(function->line);
      if (!request_.has("nearest") || has_wildcard(pattern.function)) {
        std::erase_if(
            lines, [&](const LineRange& range) { return !holds({range}, function->line, function->line_limit - 1); });
      }
      for (const Instance& instance :
           lines.empty() ? std::span<const Instance>() : dwarf.index().instances_of(*function)) {
        const std::vector<Statement> firsts = chosen(debuginfo::first_statements(dwarf, instance), lines);
        for (const Statement& statement : debuginfo::with_copies(dwarf, instance, firsts)) {
          if (seen.emplace(statement.address, function->file, statement.line).second) {
            sites.push_back(site_in(image_, instance, "statement", statement.address, statement.line));
            sites.back().view = statement.view;
          }
        }
      }
    }
    return sites;
  }

  std::vector<CodeSite> labels(const std::vector<CodeSite>& functions) const {
    const DwarfInfo& dwarf = image_.require_dwarf("a probe on a label");
    std::vector<CodeSite> sites;
    for (const CodeSite& function : functions) {
      if (!function.instance) continue;
      for (const debuginfo::Label& label : debuginfo::labels_of(dwarf, *function.instance)) {
        if (!glob_match(request_.text("label").value_or(""), label.name)) continue;
        CodeSite& site = sites.emplace_back(function);
        site.address = label.address;
        site.label = label.name;
        site.point += ".label(" + c_quote(label.name) + ")";
      }
    }
    return sites;
  }

  Image& image_;
  const Request& request_;
  const TargetSettings& settings_;
};

}  // namespace

bool name_matches(const std::string& pattern, const char* name) {
  return pattern == name || glob_match(pattern, name);
}

CodeSite site_in(Image& image, const Instance& instance, const char* component, uint64_t address, uint32_t line) {
  const DwarfIndex& index = image.dwarf()->index();
  const DwarfIndex::Function& function = index.function_of(instance);
  CodeSite site{.image = &image, .address = address, .function = index.full_name(function), .instance = &instance};
  const std::string place =
      function.file == 0 ? "" : fmt::format("@{}:{}", index.text(function.file), line == 0 ? function.line : line);
  site.point = fmt::format("{}({})", component, c_quote(site.function + place));
  return site;
}

CodeSite site_of(Image& image, const Symbol& symbol, const char* component) {
  const Instance* instance = image.dwarf() ? image.dwarf()->index().instance_containing(symbol.address) : nullptr;
  return {.image = &image,
          .address = symbol.address,
          .function = target::demangled_name(without_suffix(symbol.name)),
          .point = fmt::format("{}({})", component, c_quote(symbol.name)),
          .instance = instance && instance->address == symbol.address ? instance : nullptr};
}

bool spans_lines(Image& image, const DwarfIndex::Function& function, const CodePattern& pattern) {
  const std::vector<LineRange> lines = pattern.lines_for(function.line);
  if (lines.empty() || holds(lines, function.line, function.line)) return true;
  if (!holds(lines, function.line, function.line_limit - 1)) return false;
  const std::span<const Instance> instances = image.dwarf()->index().instances_of(function);
  return std::any_of(instances.begin(), instances.end(), [&](const Instance& instance) {
    const std::vector<Statement> statements = debuginfo::first_statements(*image.dwarf(), instance);
    return !statements.empty() && holds(lines, function.line, statements.back().line);
  });
}

std::string_view without_suffix(std::string_view symbol) {
  for (const char* suffix : {".isra.", ".constprop.", ".part.", ".cold", ".lto_priv.", ".llvm.", ".localalias"}) {
    symbol = symbol.substr(0, symbol.find(suffix));
  }
  return symbol;
}

std::vector<const DwarfIndex::Function*> functions_matching(const DwarfIndex& index, const CodePattern& pattern) {
  const debuginfo::ScopedName wanted = debuginfo::ScopedName::parse(pattern.function);
  std::unordered_map<uint32_t, bool> files;
  std::vector<const DwarfIndex::Function*> found;
  for (const DwarfIndex::Function& function : index.functions_starting_with(target::literal_prefix(wanted.name))) {
    if (function.name == 0 || !name_matches(wanted.name, index.text(function.name)) ||
        !wanted.accepts_scope(index.text(function.scope)))
      continue;
    const auto [fits, is_new] = files.try_emplace(function.file);
    if (is_new)
      fits->second = pattern.file.empty() || debuginfo::source_file_matches(pattern.file, index.text(function.file));
    if (fits->second) found.push_back(&function);
  }
  return found;
}

void drop_refused(std::vector<CodeSite>& sites, const Request& request, Targets& targets) {
  std::optional<Error> first;
  std::string example;
  size_t refused = 0;
  std::erase_if(sites, [&](const CodeSite& site) {
    const std::optional<Refusal> refusal = site.image->refusal(site.address, request.has("return"));
    if (refusal && !first)
      first = Error("refused-function",
                    fmt::format("'{}' in {} {}", site.function, site.image->description(), refusal->why),
                    request.has("return") && refusal->is_absent ? "probe its entry, or another function"
                                                                : "probe a caller, or a tracepoint");
    if (refusal && !refusal->is_absent && refused++ == 0) example = site.function;
    return refusal.has_value();
  });
  if (first && sites.empty()) throw Error(*first);
  if (refused == 0) return;
  targets.diagnostics().warning(
      {.tag = "refused-functions",
       .message = fmt::format("{} leaves out {} that the kernel refuses to probe, such as '{}'", request.point(),
                              count_of(refused, "site"), example),
       .where = request.where});
}

std::vector<CodeSite> find_code(const std::vector<Image*>& images, const Request& request, Targets& targets) {
  std::vector<CodeSite> sites;
  PartialFailures failures;
  for (Image* image : images) {
    try {
      warn_of_missing_units(*image, request, targets.diagnostics());
      std::vector<CodeSite> found = Search(*image, request, targets.settings()).run();
      std::move(found.begin(), found.end(), std::back_inserter(sites));
    } catch (const Error& error) {
      failures.add(error);
    }
  }
  failures.settle(images.size(), request, targets.diagnostics());
  if (sites.empty()) throw no_match(images, request);
  drop_refused(sites, request, targets);

  const bool is_entry_probe = !request.has("return") && !request.has("label") && !request.number("statement");
  const bool has_pattern = has_wildcard(request.point());
  const std::string suffix = variant_suffix(request);
  for (CodeSite& site : sites) {
    site.point += suffix;
    site.is_one_of_many =
        sites.size() > 1 && (has_pattern || !site.instance || site.address != site.instance->address ||
                             site.instance->is_inlined() || !site.callers.empty());
    if (is_entry_probe && site.instance && site.address == site.instance->address &&
        site.image->space() == ir::Space::user) {
      site.address = debuginfo::address_after_prologue(*site.image->dwarf(), *site.instance);
    }
  }
  return sites;
}

}  // namespace spile::probes
