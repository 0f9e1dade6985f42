#include "cgroup/cgroup.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <set>

#include "base/diagnostics.hpp"
#include "base/text.hpp"

namespace spile {
namespace {

struct Mount {
  std::string folder;
  std::string cgroup;  ///< The one that is at `folder`.
};

std::vector<Mount> mounts_of(const std::string& type) {
  std::vector<Mount> mounts;
  for (const std::string& line : split(try_read_file("/proc/self/mountinfo").value_or(""), "\n")) {
    const std::vector<std::string> fields = split(line, " ");
    const auto unescaped = [](const std::string& field) {
      return replace_all(replace_all(field, "\\040", " "), "\\134", "\\");
    };
    if (contains(line, " - " + type + " ")) mounts.push_back({unescaped(fields.at(4)), unescaped(fields.at(3))});
  }
  return mounts;
}

bool is_on(const std::string& path, int64_t file_system) {
  struct statfs status {};
  return statfs(path.c_str(), &status) == 0 && status.f_type == file_system;
}

std::string folder_of(const std::string& given) {
  const std::vector<Mount> mounts = mounts_of("cgroup2");
  if (given.starts_with('/') && is_on(given, CGROUP2_SUPER_MAGIC)) return given;
  const std::string path = given.starts_with('/') ? given : "/" + given;
  for (const Mount& mount : given == "." || given.starts_with("./") ? std::vector<Mount>() : mounts) {
    const bool is_part = mount.cgroup != "/" && (path + "/").starts_with(mount.cgroup + "/");
    std::string folder = mount.folder + path.substr(is_part ? mount.cgroup.size() : 0);
    if (is_on(folder, CGROUP2_SUPER_MAGIC)) return folder;
  }
  if (is_on(given, CGROUP2_SUPER_MAGIC)) return given;
  if (is_on(given, CGROUP_SUPER_MAGIC) || (mounts.empty() && !mounts_of("cgroup").empty())) {
    throw Error("cgroup-version", fmt::format("--cgroup needs cgroup 2, and '{}' can only be of cgroup 1", given),
                mounts.empty() ? "boot with systemd.unified_cgroup_hierarchy=1, or use -x PID"
                               : "give the path that follows '0::' in /proc/PID/cgroup");
  }
  if (mounts.empty()) {
    throw Error("no-cgroup", fmt::format("--cgroup cannot find '{}': cgroup 2 is not mounted", given),
                "run 'mount -t cgroup2 none /sys/fs/cgroup'");
  }
  throw Error("no-cgroup", fmt::format("--cgroup cannot find '{}' under {}", given, mounts.front().folder),
              "give the path that follows '0::' in /proc/PID/cgroup, for a process that is running");
}

}  // namespace

Cgroup::Cgroup(const std::string& given) {
  const std::string folder = folder_of(given);
  folder_ = FileDescriptor(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!folder_) throw system_error(fmt::format("--cgroup cannot open '{}'", given), "give a cgroup's folder");
  if (try_read_file(folder + "/cgroup.type") == "threaded\n") {
    throw Error("threaded-cgroup", fmt::format("--cgroup takes whole processes, and '{}' holds single threads", given),
                "give the cgroup above it whose cgroup.type is 'domain threaded'");
  }
}

std::vector<int> Cgroup::processes() const {
  std::set<int> found;
  for (std::vector<std::string> pending{path_of_descriptor(descriptor())}; !pending.empty();) {
    const std::string folder = std::move(pending.back());
    pending.pop_back();
    for (const std::string& line : split(try_read_file(folder + "/cgroup.procs").value_or(""), "\n"))
      found.insert(static_cast<int>(parse_decimal(line).value_or(0)));
    for (const std::string& name : list_directory(folder)) {
      if (std::string below = fmt::format("{}/{}", folder, name); is_directory(below)) pending.push_back(below);
    }
  }
  // A process of another PID namespace is listed as 0.
  found.erase(0);
  found.erase(getpid());
  return {found.begin(), found.end()};
}

}  // namespace spile
