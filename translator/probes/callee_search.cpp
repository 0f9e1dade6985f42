#include "probes/callee_search.hpp"

#include <fmt/core.h>

#include <map>
#include <set>

#include "debuginfo/dwarf_code.hpp"

namespace spile::probes {
namespace {

using debuginfo::DwarfIndex;
using target::Symbol;

constexpr int64_t max_callee_depth = 16;
constexpr size_t max_callee_sites = 20000;

class CallWalker {
 public:
  CallWalker(Image& image, bool match_any_caller) : image_(image), match_any_caller_(match_any_caller) {}

  std::vector<CodeSite> called_by(const CodeSite& caller, const std::string& root_point) const {
    std::vector<CodeSite> sites;
    std::map<uint64_t, size_t> positions;
    for (const debuginfo::Callee& callee : debuginfo::callees_of(*image_.dwarf(), *caller.instance)) {
      // After a tail call the caller is no longer on the stack.
      const std::optional<Symbol> symbol = image_.symbols().function_containing(callee.address);
      if (!symbol || (callee.is_tail_call && !match_any_caller_)) continue;
      const bool is_inlined = callee.instance != nullptr && callee.instance->is_inlined();
      const auto [position, is_new] =
          is_inlined ? std::pair(positions.end(), true) : positions.try_emplace(callee.address, sites.size());
      if (is_new) {
        CodeSite& site =
            sites.emplace_back(callee.instance ? site_in(image_, *callee.instance, "callee", callee.address)
                                               : site_of(image_, *symbol, "callee"));
        site.point = root_point + "." + site.point;
        site.callers = caller.callers;
        if (!is_inlined) site.callers.emplace(site.callers.begin());
      }
      if (!is_inlined) sites[position->second].callers.front().push_back(callee.return_address);
    }
    return sites;
  }

  void add_callees(const CodeSite& caller, const std::string& root_point, int64_t depth,
                   std::vector<CodeSite>& sites) const {
    if (depth == 0 || !caller.instance) return;
    for (const CodeSite& callee : called_by(caller, root_point)) {
      if (sites.size() >= max_callee_sites) {
        throw Error("too-many-callees",
                    fmt::format("there are more than {} ways to reach these callees", max_callee_sites),
                    "give .callees a smaller depth");
      }
      sites.push_back(callee);
      add_callees(callee, root_point, depth - 1, sites);
    }
  }

 private:
  Image& image_;
  bool match_any_caller_;
};

}  // namespace

std::vector<CodeSite> find_callees(const std::vector<CodeSite>& callers, Image& image, const Request& request,
                                   bool match_any_caller) {
  const DwarfIndex& index = image.require_dwarf("a probe on callees").index();
  const int64_t depth = request.number_within("callees", 1, max_callee_depth, "bad-depth").value_or(1);
  const CallWalker walker(image, match_any_caller);
  std::vector<CodeSite> sites;
  for (const CodeSite& caller : callers) walker.add_callees(caller, caller.point, depth, sites);

  const CodePattern pattern = CodePattern::parse(request.text("callee").value_or("*"));
  const debuginfo::ScopedName wanted = debuginfo::ScopedName::parse(pattern.function);
  std::set<std::pair<uint64_t, std::string>> seen;
  std::erase_if(sites, [&](const CodeSite& site) {
    const debuginfo::ScopedName name = debuginfo::ScopedName::parse(site.function);
    const char* file = site.instance ? index.text(index.function_of(*site.instance).file) : "";
    return !name_matches(wanted.name, name.name.c_str()) || !wanted.accepts_scope(name.scope.c_str()) ||
           (!pattern.file.empty() && !debuginfo::source_file_matches(pattern.file, file)) ||
           (site.instance && !spans_lines(image, index.function_of(*site.instance), pattern)) ||
           (match_any_caller && !seen.emplace(site.address, site.function).second);
  });
  for (CodeSite& site : sites) {
    if (match_any_caller) site.callers.clear();
  }
  return sites;
}

}  // namespace spile::probes
