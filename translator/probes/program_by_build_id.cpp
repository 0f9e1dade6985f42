// The part of ProgramFinder that serves process("BUILD-ID") and .library("BUILD-ID").
#include <fmt/core.h>

#include <boost/algorithm/string/case_conv.hpp>
#include <set>

#include "elf/debug_file.hpp"
#include "elf/debuginfod.hpp"
#include "probes/program_finder.hpp"

namespace spile::probes {
namespace {

bool has_build_id(const ProgramPath& path, const std::string& id) {
  try {
    return target::ElfFile(path.here).build_id() == id;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

bool is_build_id(const std::string& text) {
  // The shortest that linkers make has 8 bytes.
  constexpr size_t fewest_digits = 16;
  return text.size() >= fewest_digits && text.size() % 2 == 0 &&
         text.find_first_not_of("0123456789abcdefABCDEF") == std::string::npos;
}

std::vector<ProgramPath> ProgramFinder::find_by_build_id(const std::string& given, const std::vector<int>& processes,
                                                         std::vector<ProgramPath> candidates) const {
  const std::string id = boost::to_lower_copy(given);
  std::vector<ProgramPath> found;
  std::set<std::string> tried;
  const auto consider = [&](const ProgramPath& path) {
    if (tried.insert(path.here).second && has_build_id(path, id)) found.push_back(path);
  };
  // A probe goes in one file, and not in its copies, so the files that are in use come first.
  for (const int pid : processes) {
    for (const Mapping& mapping : mappings_of(pid)) {
      if (mapping.is_executable) consider(file_of(pid, mapping));
    }
  }
  if (!found.empty()) return found;
  for (const std::string& root : roots()) {
    std::vector<std::string> folders = target::debug_directories(root);
    folders.push_back(root + "/usr/lib");
    for (const std::string& folder : folders) {
      const std::string link = fmt::format("{}/.build-id/{}/{}", folder, id.substr(0, 2), id.substr(2));
      candidates.push_back(link.starts_with(root) ? path_under(root, link.substr(root.size())) : path_under("", link));
    }
  }
  for (const ProgramPath& path : candidates) consider(path);
  if (const std::string cached = target::cached_program(id); found.empty() && !cached.empty())
    consider({"", cached, cached});
  if (!found.empty()) return found;
  throw Error("no-such-build-id", fmt::format("cannot find a program or library with the build ID {}", id),
              processes.empty()
                  ? "no .build-id link leads to it; give its path, or use -x or --cgroup for a process that runs it"
                  : "the target has not mapped it, and no .build-id link leads to it; compare with 'readelf -n FILE'");
}

}  // namespace spile::probes
