// What can be known about a kernel without its debug package.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "elf/elf_file.hpp"
#include "target/kernel_files.hpp"
#include "target/workspace.hpp"

namespace spile::target {

struct Tracepoint {
  std::string system;  ///< Empty for one that has no trace event.
  std::string name;
  std::string module;       ///< Empty for the kernel's own.
  std::string event_class;  ///< Events of one class record the same fields. Empty if it is not known.
  /// The fields of variable length that are not text, each with the type of its elements.
  std::map<std::string, std::string> arrays;
};

/// The tracepoints that a kernel or module defines. Without its file, their systems are left empty.
std::vector<Tracepoint> tracepoints_in(const SymbolTable& symbols, const ElfFile* file, const std::string& module);
std::string serialize(const std::vector<Tracepoint>& tracepoints);
std::vector<Tracepoint> deserialize_tracepoints(std::string_view text);

/// Read from a build tree's vmlinux, the boot image, the debug file or the running kernel: the first that serves.
class KernelImage {
 public:
  /// Throws if there is none of those.
  KernelImage(KernelFiles files, Workspace workspace);

  const KernelFiles& files() const { return files_; }
  /// Changes whenever what it is read from does.
  std::string stamp() const { return source_ + '\n' + source_stamp_; }
  const SymbolTable& symbols() const { return symbols_; }
  const std::string& build_id() const { return build_id_; }
  /// Where the build ID is, counted from _stext.
  int64_t build_id_offset() const { return build_id_offset_; }
  /// Whether the kernel marks the function that starts here as one that no kprobe may be put in.
  bool is_marked_unprobeable(uint64_t function) const;
  std::vector<Tracepoint> tracepoints() const { return deserialize_tracepoints(tracepoints_); }

  /// Empty if the kernel has none.
  Blob btf();
  /// The vmlinux with DWARF; null if it is not to be found.
  std::unique_ptr<ElfFile> find_debug_file() const;

 private:
  void load(const std::string& source);
  std::string read_tables();
  /// Null if the source is the running kernel.
  const ElfFile* vmlinux();

  KernelFiles files_;
  Workspace workspace_;
  std::string source_;
  std::string source_stamp_;
  std::unique_ptr<ElfFile> vmlinux_;
  Blob tables_;
  SymbolTable symbols_;
  std::string build_id_;
  int64_t build_id_offset_ = 0;
  std::span<const uint64_t> unprobeable_;
  std::string_view tracepoints_;
};

}  // namespace spile::target
