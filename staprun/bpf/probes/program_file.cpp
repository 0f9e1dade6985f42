#include "staprun/bpf/probes/program_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/openat2.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <csignal>
#include <sstream>

#include "base/diagnostics.hpp"
#include "cgroup/cgroup.hpp"

namespace spile::staprun::bpf {
namespace {

constexpr uint64_t piece_bytes = 1 << 16;
/// A process unmaps its program before its last probes run.
constexpr int ticks_until_abandoned = 25;

struct stat status_of(int file) {
  struct stat status {};
  fstat(file, &status);
  return status;
}

/// Fewer bytes if the file ends first.
std::string read_at(int file, uint64_t offset, uint64_t size) {
  std::string bytes(size, '\0');
  bytes.resize(std::max<ssize_t>(pread(file, bytes.data(), size, static_cast<off_t>(offset)), 0));
  return bytes;
}

uint64_t mapped_inode_of(const Services& services, int file) {
  const auto page_bytes = static_cast<uint64_t>(getpagesize());
  void* page = mmap(nullptr, page_bytes, PROT_READ, MAP_PRIVATE, file, 0);
  if (page == MAP_FAILED) return 0;
  const uint64_t inode =
      services.interpreter.call("stp_bpf_programs_mapped_inode", {reinterpret_cast<uint64_t>(page), page_bytes});
  munmap(page, page_bytes);
  return inode;
}

std::vector<int> chosen_processes(const Services& services) {
  if (services.cgroup >= 0) return Cgroup(real_path(path_of_descriptor(services.cgroup))).processes();
  const int target = services.heap.shared().target;
  return target != 0 ? std::vector{target} : std::vector<int>();
}

}  // namespace

std::vector<OpenProgram> open_programs(const Services& services, const std::string& path) {
  constexpr int flags = O_RDONLY | O_NONBLOCK | O_CLOEXEC;
  std::vector<OpenProgram> found;
  const auto add = [&](FileDescriptor file) {
    const uint64_t inode = file ? mapped_inode_of(services, file.get()) : 0;
    if (inode != 0 && std::ranges::count(found, inode, &OpenProgram::inode) == 0)
      found.push_back({std::move(file), inode});
  };
  // The translator reaches some files through /proc, and a container has another /proc.
  for (const int process : path.starts_with("/proc/") ? std::vector<int>() : chosen_processes(services)) {
    const FileDescriptor root(open(fmt::format("/proc/{}/root", process).c_str(), O_PATH | O_CLOEXEC));
    open_how how{.flags = flags, .mode = 0, .resolve = RESOLVE_IN_ROOT};
    add(FileDescriptor(static_cast<int>(syscall(SYS_openat2, root.get(), path.c_str(), &how, sizeof how))));
  }
  if (found.empty()) add(FileDescriptor(open(path.c_str(), flags)));
  return found;
}

FileDescriptor open_program(const Services& services, const std::string& path) {
  std::vector<OpenProgram> found = open_programs(services, path);
  return found.empty() ? FileDescriptor() : std::move(found.front().file);
}

uint64_t list_programs(const Services& services, const std::string& path, std::vector<FileDescriptor>& kept) {
  std::vector<OpenProgram> found = open_programs(services, path);
  if (found.empty()) return 0;
  const uint64_t list = services.heap.allocate((found.size() + 1) * sizeof(uint64_t));
  for (size_t i = 0; i < found.size(); i++) {
    services.heap.at<uint64_t>(list + i * sizeof(uint64_t)) = found[i].inode;
    kept.push_back(std::move(found[i].file));
  }
  return list;
}

ProgramFile::ProgramFile(const Services& services, const portable::Record& anchor, std::vector<OpenProgram> candidates)
    : services_(services), anchor_(anchor) {
  std::string problem =
      fmt::format("build ID mismatch: {} is no longer the file with build ID {}", path(), anchor.text("build_id"));
  for (OpenProgram& candidate : candidates) {
    file_ = std::move(candidate.file);
    mapped_inode_ = candidate.inode;
    had_name_ = status_of(file_.get()).st_nlink != 0;
    guard();
    checked_stamp_ = stamp();
    if (!has_build_id()) continue;
    set_intact(has_contents());
    if (is_intact_) return;
    problem = path() + " no longer holds the code and data";
  }
  throw Error("changed-program", problem + " that the script was translated for; translate the script again");
}

std::string ProgramFile::stamp() const {
  const struct stat status = status_of(file_.get());
  return fmt::format("{} {} {}", status.st_size, status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

bool ProgramFile::guard() {
  // The kernel tells of a writer by a signal, and this one is ignored.
  fcntl(file_.get(), F_SETSIG, SIGURG);
  has_lease_ = fcntl(file_.get(), F_SETLEASE, F_RDLCK) == 0;
  return has_lease_ || errno != EAGAIN;
}

bool ProgramFile::has_build_id() const {
  if (services_.script.symbol("stp_script.skip_build_id_check") != 0) return true;
  const std::string expected = anchor_.text("build_id");
  std::string found;
  for (const char byte : read_at(file_.get(), anchor_.number("build_id_offset"), expected.size() / 2))
    found += fmt::format("{:02x}", static_cast<uint8_t>(byte));
  return found == expected;
}

bool ProgramFile::has_contents() const {
  std::istringstream parts(anchor_.text("parts"));
  for (uint64_t offset = 0, size = 0, expected = 0; parts >> offset >> size >> expected;) {
    uint64_t crc = 0;
    for (uint64_t done = 0; done < size;) {
      const std::string bytes = read_at(file_.get(), offset + done, std::min(size - done, piece_bytes));
      if (bytes.empty()) return false;
      crc = crc32_z(crc, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
      done += bytes.size();
    }
    if (crc != expected) return false;
  }
  return true;
}

void ProgramFile::set_intact(bool is_intact) {
  is_intact_ = is_intact;
  services_.heap.at<uint64_t>(anchor_.number("value_at")) = is_intact ? mapped_inode_ : 0;
}

bool ProgramFile::is_abandoned() {
  if (!had_name_ || status_of(file_.get()).st_nlink != 0) return false;
  if (services_.interpreter.call("stp_bpf_programs_is_mapped", {mapped_inode_}) == 0)
    return ++ticks_unmapped_ >= ticks_until_abandoned;
  ticks_unmapped_ = 0;
  if (!std::exchange(is_unlinked_, true)) {
    services_.warn(path() +
                   " was replaced or deleted, so only the processes that already run it are probed; start the script "
                   "again to probe a new file of that name");
  }
  return false;
}

void ProgramFile::close() {
  set_intact(false);
  file_.close();
  services_.warn(path() +
                 " was deleted and is no longer probed; start the script again to probe a new file of that name");
}

bool ProgramFile::is_changing() const {
  return has_lease_ ? fcntl(file_.get(), F_GETLEASE) != F_RDLCK : stamp() != checked_stamp_;
}

void ProgramFile::give_way() {
  set_intact(false);
  checked_stamp_.clear();
  fcntl(file_.get(), F_SETLEASE, F_UNLCK);
}

bool ProgramFile::check_again() {
  if (stamp() == checked_stamp_ || !guard()) return false;
  checked_stamp_ = stamp();
  set_intact(has_build_id() && has_contents());
  if (!is_intact_) fcntl(file_.get(), F_SETLEASE, F_UNLCK);
  if (!std::exchange(change_is_reported_, !is_intact_) && !is_intact_) {
    services_.warn(path() +
                   " was overwritten and is no longer probed; translate the script again to probe what it holds now");
  }
  return is_intact_;
}

}  // namespace spile::staprun::bpf
