#include "staprun/bpf/viewer.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fstream>

#include "abi/bpf_viewer.h"
#include "base/diagnostics.hpp"

namespace spile::staprun::bpf {
namespace {

stp_id_map read_map(const Heap& heap, const std::string& folder, const std::string& kind) {
  std::ifstream file(fmt::format("{}/{}_map", folder, kind));
  std::vector<stp_id_range> ranges;
  for (stp_id_range range{}; file >> range.inside >> range.outside >> range.count;) ranges.push_back(range);
  // A kernel without user namespaces has no such file.
  if (!file.is_open()) ranges.push_back({0, 0, UINT32_MAX});
  stp_id_map map{.ranges = heap.add({reinterpret_cast<const char*>(ranges.data()), ranges.size() * sizeof ranges[0]}),
                 .count = static_cast<stp_u32>(ranges.size())};
  std::ifstream("/proc/sys/kernel/overflow" + kind) >> map.unmapped;
  return map;
}

}  // namespace

FileDescriptor describe_viewer(const portable::Script& script, const Heap& heap, int process) {
  const std::string folder = process != 0 ? fmt::format("/proc/{}", process) : "/proc/self";
  FileDescriptor space(open((folder + "/ns/pid").c_str(), O_RDONLY | O_CLOEXEC));
  constexpr stp_u32 first_pid_namespace = 0xeffffffc;
  struct stat status {};
  if (!space && process != 0) throw system_error(fmt::format("cannot use the namespaces of process {}", process));
  heap.at<stp_viewer>(script.symbol("stp_bpf_host_viewer")) = {
      .users = read_map(heap, folder, "uid"),
      .groups = read_map(heap, folder, "gid"),
      .pid_namespace = fstat(space.get(), &status) == 0 ? static_cast<stp_u32>(status.st_ino) : first_pid_namespace,
      .owner = getuid()};
  return space;
}

}  // namespace spile::staprun::bpf
