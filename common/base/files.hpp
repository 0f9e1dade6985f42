// Files and folders. Failures throw Error, unless the result is optional.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace spile {

class FileDescriptor {
 public:
  FileDescriptor() = default;
  explicit FileDescriptor(int number) : number_(number) {}
  FileDescriptor(FileDescriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  FileDescriptor& operator=(FileDescriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~FileDescriptor() { close(); }

  int get() const { return number_; }
  int release() { return std::exchange(number_, -1); }
  explicit operator bool() const { return number_ >= 0; }
  void close();

 private:
  int number_ = -1;
};

/// The copy closes on exec.
FileDescriptor duplicate(int descriptor);
/// A pipe or terminal that other processes share must stay blocking, and they may take what poll() promised. This opens
/// it anew, without blocking. Nothing for any other kind of file, or if that fails.
FileDescriptor reopen_without_blocking(int descriptor);

/// Both ends close on exec.
struct Pipe {
  Pipe();
  FileDescriptor read_end;
  FileDescriptor write_end;
};

/// Two connected Unix sockets of the given type, which close on exec.
std::pair<FileDescriptor, FileDescriptor> socket_pair(int type);

/// Immutable bytes, mapped from a file or held in memory. Cheap to copy.
class Blob {
 public:
  Blob() = default;
  explicit Blob(std::string bytes);
  static std::optional<Blob> map(const std::string& path);

  std::string_view bytes() const { return bytes_; }
  Blob slice(size_t offset, size_t length) const;

 private:
  std::shared_ptr<const void> owner_;
  std::string_view bytes_;
};

/// Reads to the end of the file, or stops soon after `limit` bytes.
std::optional<std::string> read_all(int descriptor, size_t limit = std::string::npos);
/// Leaves errno set when it returns false.
bool write_all(int descriptor, std::string_view bytes);

std::optional<std::string> try_read_file(const std::string& path, size_t limit = std::string::npos);
std::string read_file(const std::string& path, size_t limit = std::string::npos);
/// The umask applies to every mode here.
void write_file(const std::string& path, std::string_view bytes, int mode = 0666);
/// Readers see the old file or the whole new one, never a part.
void replace_file(const std::string& path, std::string_view bytes, int mode = 0666);
/// Throws if the file could not be written or made. It touches nothing.
void check_can_write(const std::string& path, const std::string& hint = {});
/// Throws if the regular file `output`, which `option` names, is one of `inputs`.
void check_is_no_input(const std::string& output, std::string_view option, const std::vector<std::string>& inputs);

bool file_exists(const std::string& path);
bool is_regular_file(const std::string& path);
bool is_directory(const std::string& path);
bool is_same_file(int one, int other);
bool is_same_file(const std::string& one, const std::string& other);
void make_directories(const std::string& path, int mode = 0777);
/// Sorted names; empty if the folder cannot be read.
std::vector<std::string> list_directory(const std::string& path);
/// The sorted paths, relative to `root`, of all files below it.
std::vector<std::string> list_files_below(const std::string& root);
std::vector<std::string> expand_glob(const std::string& pattern);

std::string directory_name(const std::string& path);
std::string base_name(const std::string& path);
/// Absolute, with links followed; the path itself if it does not exist.
std::string real_path(const std::string& path);
/// Searches $PATH as a shell does. A name with a slash is taken as it is.
std::optional<std::string> find_program(const std::string& name);

/// A path by which this process, or a child that inherits the descriptor, reaches the open file.
std::string path_of_descriptor(int descriptor);
/// The descriptor that a path such as /dev/stdout or /dev/fd/3 stands for.
std::optional<int> descriptor_of_path(const std::string& path);
/// For the start of main(). Keeps the next file from becoming descriptor 0, 1 or 2, while use of those still fails.
void fill_closed_standard_descriptors();
/// Raises the limit on open files as far as it goes.
void allow_many_open_files();

/// Changes whenever the file does; empty if there is no such file.
std::string file_stamp(const std::string& path);
/// The variable's value, or "" if it is not set.
std::string environment_variable(const char* name);

/// A private folder whose path is safe in makefiles and shell commands. Removed with its contents.
class TemporaryDirectory {
 public:
  /// In $TMPDIR.
  TemporaryDirectory();
  explicit TemporaryDirectory(const std::string& wanted_parent);
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
  ~TemporaryDirectory();

  const std::string& path() const { return path_; }
  void keep() { keep_ = true; }

 private:
  std::string path_;
  bool keep_ = false;
};

}  // namespace spile
