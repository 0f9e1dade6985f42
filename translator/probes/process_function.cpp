// process(...).function, .statement and .plt, in a program or one of its libraries.
#include <fmt/core.h>

#include "probes/code_probe.hpp"
#include "probes/families.hpp"
#include "probes/kernel_site.hpp"
#include "probes/process_site.hpp"
#include "target/dynamic_linking.hpp"

namespace spile::probes {
namespace {

DerivedProbes resolve_code(const Request& request, Targets& targets) {
  const std::vector<ProbedFile> files = files_of(request, targets);
  std::vector<Image*> images;
  for (const ProbedFile& probed : files) {
    if (std::find(images.begin(), images.end(), probed.file) == images.end()) images.push_back(probed.file);
  }
  const bool is_return = request.has("return");
  const auto moment = is_return ? CodeProbe::Moment::after_return : CodeProbe::Moment::instruction;
  DerivedProbes probes;
  for (const CodeSite& code : find_code(images, request, targets)) {
    for (const ProbedFile& probed : files) {
      if (probed.file != code.image) continue;
      ir::Site site = uprobe_site(probed, code.address, code.point, is_return, code.is_one_of_many);
      probes.push_back(std::make_unique<CodeProbe>(std::move(site), code, moment, targets.diagnostics()));
    }
  }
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
      if (is_return && breaks_under_return_probe(entry.name)) {
        if (has_wildcard(pattern)) continue;
        throw Error("refused-function", fmt::format("'{}' {}", entry.name, why_return_probe_breaks),
                    "probe its entry, or another function");
      }
      ir::Site site =
          uprobe_site(probed, entry.address, fmt::format("plt({}){}", c_quote(entry.name), variant_suffix(request)),
                      is_return, has_wildcard(pattern));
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
    Program& program = targets.images().program(targets.images().finder().path_in_process(pid, mapping.path));
    const std::optional<uint64_t> linked =
        program.file().address_of_file_offset(address - mapping.start + mapping.file_offset);
    if (!linked) break;
    ir::Site site = uprobe_site({&program, "", pid, fmt::format("process({})", pid)}, *linked,
                                fmt::format("statement({:#x}).absolute", address), false, false);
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
