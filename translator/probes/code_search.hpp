// Finds the instructions that .function and .statement mean, the same way in the kernel, a module and a program.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "probes/code_pattern.hpp"
#include "probes/image.hpp"
#include "probes/pattern_tree.hpp"

namespace spile::probes {

struct CodeSite {
  Image* image = nullptr;
  uint64_t address = 0;
  std::string function;
  /// The probe point that names just this site, from `function` or `statement` on.
  std::string point;
  std::string label;
  /// Null without DWARF.
  const debuginfo::Instance* instance = nullptr;
  /// Of a statement, among those at its address.
  std::optional<uint32_t> view;
  /// For each caller, from the nearest out, the return addresses of which one must be on the stack.
  std::vector<std::vector<uint64_t>> callers;
  /// The script should run without it if the kernel will not take it.
  bool is_one_of_many = false;
};

/// `component` is "function", "statement" or "callee". `line` 0 stands for the function's own.
CodeSite site_in(Image& image, const debuginfo::Instance& instance, const char* component, uint64_t address,
                 uint32_t line = 0);
CodeSite site_of(Image& image, const target::Symbol& symbol, const char* component);

bool name_matches(const std::string& pattern, const char* name);
/// Whether the function has any of the pattern's lines, or the pattern none.
bool spans_lines(Image& image, const debuginfo::DwarfIndex::Function& function, const CodePattern& pattern);

/// At least one site, or an Error that explains why there is none.
std::vector<CodeSite> find_code(const std::vector<Image*>& images, const Request& request, Targets& targets);

/// Leaves out the sites that cannot be probed, with one warning that counts them. Throws if that leaves none.
void drop_refused(std::vector<CodeSite>& sites, const Request& request, Targets& targets);

/// The functions whose name, scope and file fit.
std::vector<const debuginfo::DwarfIndex::Function*> functions_matching(const debuginfo::DwarfIndex& index,
                                                                       const CodePattern& pattern);

/// Says what was searched, and what comes nearest.
Error no_match(const std::vector<Image*>& images, const Request& request);

/// "foo" for "foo.isra.0", the name of a copy that gcc has changed.
std::string_view without_suffix(std::string_view symbol);

}  // namespace spile::probes
