// process(...).function, .statement and .plt, in a program or one of its libraries.
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "elf/dynamic_linking.hpp"
#include "probes/code_probe.hpp"
#include "probes/families.hpp"
#include "probes/kernel_site.hpp"
#include "probes/process_site.hpp"

namespace spile::probes {
namespace {

constexpr size_t max_names_listed = 10;

/// Leaves out what cannot be probed safely, and says so.
class Refusals {
 public:
  void add(const CodeSite& code, const Refusal& refusal, bool is_return) {
    if (!first_) {
      first_ =
          Error("refused-function", fmt::format("'{}' in {} {}", code.function, code.image->description(), refusal.why),
                is_return && refusal.is_absent ? "probe its entry, or another function" : "probe a caller");
    }
    if (!refusal.is_absent) names_[refusal.why].insert("'" + code.function + "'");
  }

  void settle(bool has_sites, const Request& request, Diagnostics& diagnostics) const {
    if (first_ && !has_sites) throw Error(*first_);
    std::vector<std::string> reasons;
    for (const auto& [why, names] : names_) {
      std::vector<std::string> listed(names.begin(), names.end());
      if (listed.size() > max_names_listed) {
        listed.resize(max_names_listed);
        listed.push_back(fmt::format("and {} more", names.size() - max_names_listed));
      }
      reasons.push_back(fmt::format("each function that {}: {}", why, join(listed, ", ")));
    }
    if (reasons.empty()) return;
    diagnostics.warning({.tag = "refused-functions",
                         .message = fmt::format("{} leaves out {}", request.point(), join(reasons, "; and ")),
                         .where = request.where});
  }

 private:
  std::optional<Error> first_;
  std::map<std::string, std::set<std::string>> names_;
};

CallPlan plan_for(Program& file, const CodeSite& code, const Request& request) {
  if (request.has("return")) return file.call_planner().plan_return(code.address);
  if (request.number("statement")) return {.entry = code.address};
  CallPlan plan = file.call_planner().plan_entry(code.address);
  // A statement, a label or an inlined function that a loop comes back to does run again.
  if (request.has("statement") || request.has("label") || (code.instance && code.instance->is_inlined()))
    plan.waypoints.clear();
  return plan;
}

DerivedProbes resolve_code(const Request& request, Targets& targets) {
  const std::vector<ProbedFile> files = files_of(request, targets);
  std::vector<Image*> images;
  for (const ProbedFile& probed : files) {
    if (std::find(images.begin(), images.end(), probed.file) == images.end()) images.push_back(probed.file);
  }
  const bool is_return = request.has("return");
  const auto moment = is_return ? CodeProbe::Moment::after_return : CodeProbe::Moment::instruction;
  DerivedProbes probes;
  Refusals refusals;
  for (const CodeSite& code : find_code(images, request, targets)) {
    for (const ProbedFile& probed : files) {
      if (probed.file != code.image) continue;
      CallPlanner& planner = probed.file->call_planner();
      const CallPlan plan = plan_for(*probed.file, code, request);
      if (const std::optional<Refusal> refusal = planner.refusal(plan)) {
        refusals.add(code, *refusal, is_return);
        continue;
      }
      ir::Site site = uprobe_site(probed, plan.entry, code.point, code.is_one_of_many);
      planner.describe(plan, site);
      probes.push_back(std::make_unique<CodeProbe>(std::move(site), code, moment, targets.diagnostics()));
    }
  }
  refusals.settle(!probes.empty(), request, targets.diagnostics());
  return probes;
}

DerivedProbes resolve_plt(const Request& request, Targets& targets) {
  const std::string pattern = request.text("plt").value_or("*");
  const bool is_return = request.has("return");
  const std::vector<ProbedFile> files = files_of(request, targets);
  NearNames near(pattern);
  DerivedProbes probes;
  for (const ProbedFile& probed : files) {
    for (const target::PltEntry& entry : target::plt_entries(probed.file->file())) {
      near.consider(entry.name);
      if (!glob_match(pattern, entry.name)) continue;
      ir::Site site =
          uprobe_site(probed, entry.address, fmt::format("plt({}){}", c_quote(entry.name), variant_suffix(request)),
                      has_wildcard(pattern));
      if (is_return) {
        CallPlanner& planner = probed.file->call_planner();
        planner.describe(planner.plan_stub_return(entry.address, entry.name), site);
      }
      site.function = site.label = entry.name;
      probes.push_back(std::make_unique<BareProbe>(std::move(site), *probed.file, is_return));
    }
  }
  if (!probes.empty()) return probes;
  throw Error(
      "no-match",
      fmt::format("no match for {} in the linkage table of {}", request.point(), files.front().file->description()),
      near.hint(
          "the table holds only the library functions that the file calls, and none if it was built with -fno-plt"));
}

DerivedProbes resolve_absolute(const Request& request, Targets& targets) {
  require_guru_mode(targets, "a probe on an absolute address");
  const int64_t pid = pid_of(request);
  const auto address = static_cast<uint64_t>(request.number("statement").value_or(0));
  for (const Mapping& mapping : mappings_of(pid)) {
    if (address < mapping.start || address >= mapping.end || !mapping.is_executable) continue;
    Program& program = targets.images().program(targets.images().finder().file_of(pid, mapping));
    const std::optional<uint64_t> linked =
        program.file().address_of_file_offset(address - mapping.start + mapping.file_offset);
    if (!linked) break;
    if (const std::optional<Refusal> refusal = program.call_planner().refusal({.entry = *linked})) {
      throw Error("refused-function", fmt::format("the code at {:#x} in process {} {}", address, pid, refusal->why),
                  "probe another instruction");
    }
    ir::Site site = uprobe_site({&program, "", pid, fmt::format("process({})", pid)}, *linked,
                                fmt::format("statement({:#x}).absolute", address), false);
    return only<BareProbe>(std::move(site), program, false);
  }
  throw Error("no-match", fmt::format("process {} has no code from a file at {:#x}", pid, address),
              fmt::format("see /proc/{}/maps", pid));
}

}  // namespace

void add_process_function_probes(PatternTree& tree) {
  for (const std::string process : process_prefixes) {
    for (const std::string& prefix : {process, process + ".library(string)"}) {
      add_code_patterns(tree, prefix, resolve_code, false);
      for (const char* plt : {".plt", ".plt(string)", ".plt.return", ".plt(string).return"})
        tree.add(prefix + plt, resolve_plt);
    }
  }
  tree.add("process(long).statement(long).absolute", resolve_absolute);
}

}  // namespace spile::probes
