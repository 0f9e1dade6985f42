#include "base/files.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <glob.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <random>

#include "base/diagnostics.hpp"
#include "base/text.hpp"

namespace spile {

namespace fs = std::filesystem;

void FileDescriptor::close() {
  if (number_ >= 0) ::close(std::exchange(number_, -1));
}

FileDescriptor duplicate(int descriptor) {
  FileDescriptor copy(fcntl(descriptor, F_DUPFD_CLOEXEC, 0));
  if (!copy) throw system_error("cannot copy a file descriptor");
  return copy;
}

FileDescriptor reopen_without_blocking(int descriptor) {
  struct stat status {};
  const bool is_pipe = fstat(descriptor, &status) == 0 && S_ISFIFO(status.st_mode);
  // Opening a pseudo-terminal's master would make a new one.
  unsigned number = 0;
  const bool is_terminal = isatty(descriptor) != 0 && ioctl(descriptor, TIOCGPTN, &number) != 0;
  if (!is_pipe && !is_terminal) return {};
  const int access = fcntl(descriptor, F_GETFL) & O_ACCMODE;
  return FileDescriptor(open(path_of_descriptor(descriptor).c_str(), access | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
}

Pipe::Pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw system_error("cannot make a pipe");
  read_end = FileDescriptor(ends[0]);
  write_end = FileDescriptor(ends[1]);
}

std::pair<FileDescriptor, FileDescriptor> socket_pair(int type) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, type | SOCK_CLOEXEC, 0, ends.data()) != 0) throw system_error("cannot make a socket");
  return {FileDescriptor(ends[0]), FileDescriptor(ends[1])};
}

Blob::Blob(std::string bytes) {
  auto owner = std::make_shared<const std::string>(std::move(bytes));
  bytes_ = *owner;
  owner_ = std::move(owner);
}

std::optional<Blob> Blob::map(const std::string& path) {
  const FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status {};
  if (!file || fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  Blob blob;
  const auto size = static_cast<size_t>(status.st_size);
  if (size == 0) return blob;
  void* start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (start == MAP_FAILED) return std::nullopt;
  blob.owner_ = std::shared_ptr<void>(start, [size](void* address) { munmap(address, size); });
  blob.bytes_ = {static_cast<const char*>(start), size};
  return blob;
}

Blob Blob::slice(size_t offset, size_t length) const {
  Blob part = *this;
  part.bytes_ = bytes_.substr(offset, length);
  return part;
}

std::optional<std::string> read_all(int descriptor, size_t limit) {
  std::string bytes;
  std::array<char, 65536> buffer;
  while (bytes.size() <= limit) {
    const ssize_t count = read(descriptor, buffer.data(), buffer.size());
    if (count == 0) break;
    if (count < 0 && errno != EINTR) return std::nullopt;
    if (count > 0) bytes.append(buffer.data(), count);
  }
  return bytes;
}

bool write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor, bytes.data(), bytes.size());
    if (count < 0 && errno == EAGAIN) {
      pollfd writable{descriptor, POLLOUT, 0};
      poll(&writable, 1, -1);
    } else if (count < 0 && errno != EINTR) {
      return false;
    }
    if (count > 0) bytes.remove_prefix(count);
  }
  return true;
}

std::optional<std::string> try_read_file(const std::string& path, size_t limit) {
  const FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  return file ? read_all(file.get(), limit) : std::nullopt;
}

std::string read_file(const std::string& path, size_t limit) {
  std::optional<std::string> bytes = try_read_file(path, limit);
  if (!bytes) throw system_error(fmt::format("cannot read '{}'", path));
  return std::move(*bytes);
}

void write_file(const std::string& path, std::string_view bytes, int mode) {
  FileDescriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, mode));
  if (!file || !write_all(file.get(), bytes) || ::close(file.release()) != 0) {
    throw system_error(fmt::format("cannot write '{}'", path));
  }
}

void replace_file(const std::string& path, std::string_view bytes, int mode) {
  const std::string partial = fmt::format("{}.part{:x}", path, std::random_device()());
  FileDescriptor file(open(partial.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
  if (!file) throw system_error(fmt::format("cannot write '{}'", path));
  if (write_all(file.get(), bytes) && ::close(file.release()) == 0 && rename(partial.c_str(), path.c_str()) == 0)
    return;
  const int cause = errno;
  unlink(partial.c_str());
  errno = cause;
  throw system_error(fmt::format("cannot write '{}'", path));
}

void check_can_write(const std::string& path, const std::string& hint) {
  if (is_directory(path)) {
    errno = EISDIR;
  } else if (access(path.c_str(), W_OK) == 0 ||
             (errno == ENOENT && access(directory_name(path).c_str(), W_OK | X_OK) == 0)) {
    return;
  }
  throw system_error(fmt::format("cannot write to '{}'", path), hint);
}

void check_is_no_input(const std::string& output, std::string_view option, const std::vector<std::string>& inputs) {
  if (!is_regular_file(output)) return;
  for (const std::string& input : inputs) {
    if (!is_same_file(output, input)) continue;
    throw Error("usage", fmt::format("{} would write over '{}', which this run reads", option, output),
                fmt::format("give {} another name", option));
  }
}

bool is_same_file(int one, int other) {
  struct stat first {};
  struct stat second {};
  return fstat(one, &first) == 0 && fstat(other, &second) == 0 && first.st_dev == second.st_dev &&
         first.st_ino == second.st_ino;
}

bool is_same_file(const std::string& one, const std::string& other) {
  std::error_code ignored;
  return fs::equivalent(one, other, ignored);
}

bool file_exists(const std::string& path) {
  return access(path.c_str(), F_OK) == 0;
}

bool is_regular_file(const std::string& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode);
}

bool is_directory(const std::string& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode);
}

void make_directories(const std::string& path, int mode) {
  if (is_directory(path)) return;
  if (const std::string parent = directory_name(path); parent != path) make_directories(parent, mode);
  if (mkdir(path.c_str(), mode) != 0 && !(errno == EEXIST && is_directory(path))) {
    throw system_error(fmt::format("cannot create the folder '{}'", path));
  }
}

std::vector<std::string> list_directory(const std::string& path) {
  std::vector<std::string> names;
  std::error_code problem;
  for (fs::directory_iterator entry(path, problem), end; !problem && entry != end; entry.increment(problem)) {
    names.push_back(entry->path().filename());
  }
  std::sort(names.begin(), names.end());
  return names;
}

std::vector<std::string> list_files_below(const std::string& root) {
  std::vector<std::string> paths;
  std::error_code problem;
  fs::recursive_directory_iterator entry(root, fs::directory_options::skip_permission_denied, problem);
  for (; !problem && entry != fs::end(entry); entry.increment(problem)) {
    std::error_code ignored;
    if (entry->is_regular_file(ignored)) paths.push_back(entry->path().lexically_relative(root));
  }
  std::sort(paths.begin(), paths.end());
  return paths;
}

std::vector<std::string> expand_glob(const std::string& pattern) {
  glob_t found{};
  std::vector<std::string> paths;
  if (glob(pattern.c_str(), 0, nullptr, &found) == 0) paths.assign(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  return paths;
}

std::string directory_name(const std::string& path) {
  const size_t slash = path.rfind('/');
  if (slash == std::string::npos) return ".";
  return slash == 0 ? "/" : path.substr(0, slash);
}

std::string base_name(const std::string& path) {
  return path.substr(path.rfind('/') + 1);
}

std::string real_path(const std::string& path) {
  std::error_code problem;
  const fs::path real = fs::canonical(path, problem);
  return problem ? path : real.string();
}

std::optional<std::string> find_program(const std::string& name) {
  if (contains(name, "/")) return file_exists(name) ? std::optional(name) : std::nullopt;
  const std::string search_path = environment_variable("PATH");
  for (const std::string& folder : split(search_path.empty() ? "/usr/bin:/bin" : search_path, ":")) {
    const std::string path = fmt::format("{}/{}", folder, name);
    if (access(path.c_str(), X_OK) == 0 && !is_directory(path)) return path;
  }
  return std::nullopt;
}

std::string path_of_descriptor(int descriptor) {
  return "/proc/self/fd/" + std::to_string(descriptor);
}

std::optional<int> descriptor_of_path(const std::string& path) {
  if (path == "/dev/stdout") return STDOUT_FILENO;
  if (path == "/dev/stderr") return STDERR_FILENO;
  const std::string folder = directory_name(path);
  if (folder != "/dev/fd" && folder != "/proc/self/fd") return std::nullopt;
  return parse_decimal(base_name(path));
}

void fill_closed_standard_descriptors() {
  for (const int descriptor : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    // open() takes the lowest free number.
    if (fcntl(descriptor, F_GETFD) < 0) open("/dev/null", descriptor == STDIN_FILENO ? O_WRONLY : O_RDONLY);
  }
}

void allow_many_open_files() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

std::string file_stamp(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return {};
  return fmt::format("{}:{}:{}.{}:{}.{}", status.st_ino, status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec,
                     status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

std::string environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

TemporaryDirectory::TemporaryDirectory() : TemporaryDirectory(environment_variable("TMPDIR")) {}

TemporaryDirectory::TemporaryDirectory(const std::string& wanted_parent) {
  std::string parent = real_path(wanted_parent);
  // kbuild cannot quote paths, and gives a meaning to more characters than the shell does.
  const bool is_safe = shell_quote(parent) == parent && parent.find_first_of(":,@") == std::string::npos;
  if (!is_safe || !is_directory(parent)) parent = "/tmp";
  path_ = parent + "/stapXXXXXX";
  if (!mkdtemp(path_.data())) {
    throw system_error(fmt::format("cannot create a folder in '{}'", parent),
                       "set TMPDIR to a writable folder with free space");
  }
}

TemporaryDirectory::~TemporaryDirectory() {
  std::error_code ignored;
  if (!keep_) fs::remove_all(path_, ignored);
}

}  // namespace spile
