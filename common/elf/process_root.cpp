#include "elf/process_root.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <set>

#include "base/text.hpp"
#include "elf/dynamic_linking.hpp"

namespace spile::target {
namespace {

constexpr int reading = O_RDONLY | O_CLOEXEC | O_NONBLOCK;

/// A mount and an inode. Containers may share a file, but each has its own mounts.
using Place = std::pair<uint64_t, uint64_t>;

std::optional<Place> place_of(int folder, const std::string& path = {}) {
  struct statx status {};
  if (statx(folder, path.c_str(), AT_EMPTY_PATH, STATX_INO | STATX_MNT_ID, &status) != 0) return std::nullopt;
  return Place{status.stx_mnt_id, status.stx_ino};
}

/// An O_PATH descriptor.
FileDescriptor resolve_in(const std::string& root, const std::string& path) {
  const FileDescriptor folder(open(root.c_str(), O_PATH | O_CLOEXEC));
  if (!folder) return {};
  open_how how{.flags = O_PATH | O_CLOEXEC, .mode = 0, .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS};
  FileDescriptor file(static_cast<int>(syscall(SYS_openat2, folder.get(), path.c_str(), &how, sizeof how)));
  // A rename anywhere on the machine makes the kernel give up on "..", and old sandboxes do not know the call.
  if (file || (errno != EAGAIN && errno != ENOSYS)) return file;
  const bool has_call = errno == EAGAIN;
  const std::string plain = real_path_under(root, root + path);
  if (!has_call) return FileDescriptor(open(plain.c_str(), O_PATH | O_CLOEXEC | O_NOFOLLOW));
  return FileDescriptor(
      static_cast<int>(syscall(SYS_openat2, folder.get(), plain.c_str() + root.size(), &how, sizeof how)));
}

}  // namespace

std::string root_of_process(int64_t pid) {
  std::string root = fmt::format("/proc/{}/root", pid);
  const std::optional<Place> place = place_of(AT_FDCWD, root);
  return !place || place == place_of(AT_FDCWD, "/") ? "" : root;
}

bool is_same_root(const std::string& one, const std::string& other) {
  return place_of(AT_FDCWD, one + "/") == place_of(AT_FDCWD, other + "/");
}

std::string process_root_in(const std::string& path) {
  constexpr std::string_view start = "/proc/";
  constexpr std::string_view end = "/root/";
  const size_t at = path.find_first_not_of("0123456789", start.size());
  if (!path.starts_with(start) || at == std::string::npos || path.compare(at, end.size(), end) != 0) return {};
  return path.substr(0, at + end.size() - 1);
}

std::string chroot_of_process(int64_t pid) {
  std::array<char, PATH_MAX> name{};
  return readlink(fmt::format("/proc/{}/root", pid).c_str(), name.data(), name.size() - 1) > 1 ? name.data() : "";
}

FileDescriptor open_confined(const std::string& path) {
  const std::string root = process_root_in(path);
  if (root.empty()) return FileDescriptor(open(path.c_str(), reading));
  FileDescriptor found = resolve_in(root, path.substr(root.size()));
  if (!found || !is_regular_file(path_of_descriptor(found.get()))) return found;
  return FileDescriptor(open(path_of_descriptor(found.get()).c_str(), reading));
}

void RootFinder::scan() {
  std::set<std::optional<Place>> seen{std::nullopt, place_of(AT_FDCWD, "/")};
  std::set<int64_t> processes;
  for (const std::string& entry : list_directory("/proc")) processes.insert(parse_decimal(entry).value_or(0));
  roots_.clear();
  // The lowest ID is most often a container's first process, which outlives the others.
  for (const int64_t pid : processes) {
    const std::string root = fmt::format("/proc/{}/root", pid);
    if (seen.insert(place_of(AT_FDCWD, root)).second) roots_[root] = chroot_of_process(pid);
  }
  has_scanned_ = true;
}

std::string RootFinder::path_in_known_roots(int descriptor, const std::string& name) const {
  const std::optional<Place> wanted = place_of(descriptor);
  for (const auto& [root, chroot] : roots_) {
    if (!name.starts_with(chroot + "/")) continue;
    const std::string path = name.substr(chroot.size());
    if (const FileDescriptor file = resolve_in(root, path); file && place_of(file.get()) == wanted) return root + path;
  }
  return {};
}

std::string RootFinder::path_of(int descriptor, const std::string& name) {
  if (!has_scanned_) scan();
  if (std::string path = path_in_known_roots(descriptor, name); !path.empty()) return path;
  if (place_of(AT_FDCWD, name) == place_of(descriptor)) return name;
  if (name.ends_with(" (deleted)")) return {};
  scan();
  return path_in_known_roots(descriptor, name);
}

}  // namespace spile::target
