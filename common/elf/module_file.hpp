// A built script as staprun meets it: a kernel module, or a program from --runtime=user.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace spile::target {

class ModuleFile {
 public:
  /// Throws, naming `path`, unless the bytes are a sound module or program.
  ModuleFile(std::string path, std::string bytes);

  const std::string& path() const { return path_; }
  const std::string& bytes() const { return bytes_; }
  bool is_program() const { return is_program_; }
  /// Such a file counts as a program too.
  bool is_for_bpf() const { return !info("spile_bpf").empty(); }
  /// Whether stap built it.
  bool is_script() const;
  /// The values of all the `key=value` entries in .modinfo with this key.
  std::vector<std::string> info(std::string_view key) const;

  /// The name that the kernel will know the module by. Not for programs.
  std::string name() const;
  /// Whether it ends in a signature for the kernel.
  bool is_signed() const;
  /// Cuts `name` to max_name_length. A signature no longer holds, and is left for the kernel to ignore.
  void rename(std::string_view name);
  static constexpr size_t max_name_length = 55;

 private:
  std::string path_;
  std::string bytes_;
  bool is_program_ = false;
  std::string info_;
  size_t name_offset_ = 0;
};

}  // namespace spile::target
