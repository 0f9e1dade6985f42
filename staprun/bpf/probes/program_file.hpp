// A program or library that a script names. A uprobe belongs to an inode, whatever that comes to hold, so the file is
// checked against what was translated, and a lease keeps writers waiting until its breakpoints have gone.
#pragma once

#include "staprun/bpf/family.hpp"

namespace spile::staprun::bpf {

struct OpenProgram {
  FileDescriptor file;
  /// In the kernel's memory, as a process's mapping has it. It stays there while the file is open.
  uint64_t inode = 0;
};

/// Each file that the target, or a process of the target cgroup, has at that path, or else this process's. It leaves
/// errno set if there is none.
std::vector<OpenProgram> open_programs(const Services& services, const std::string& path);
/// The first of those.
FileDescriptor open_program(const Services& services, const std::string& path);
/// Puts their inodes in the heap, as a filter takes them, and adds the files to `kept`. 0 if there is none.
uint64_t list_programs(const Services& services, const std::string& path, std::vector<FileDescriptor>& kept);

class ProgramFile {
 public:
  /// Throws unless one of the files is the build that was translated.
  ProgramFile(const Services& services, const portable::Record& anchor, std::vector<OpenProgram> candidates);

  std::string path() const { return anchor_.text("image"); }
  int descriptor() const { return file_.get(); }
  uint64_t inode() const { return mapped_inode_; }
  /// Whether it may have breakpoints.
  bool is_intact() const { return is_intact_; }
  /// Whether someone wants to write to it, or has done so. Then give_way() is due, once its breakpoints have gone.
  bool is_changing() const;
  void give_way();
  /// For a file that is not intact. Returns whether it is so again.
  bool check_again();
  /// Whether it has been deleted, and no process has had it for a while. Then close() is due, which frees its space.
  bool is_abandoned();
  void close();

 private:
  std::string stamp() const;
  /// False if it is open for writing.
  bool guard();
  bool has_build_id() const;
  bool has_contents() const;
  void set_intact(bool is_intact);

  const Services& services_;
  const portable::Record& anchor_;
  FileDescriptor file_;
  uint64_t mapped_inode_ = 0;
  std::string checked_stamp_;
  int ticks_unmapped_ = 0;
  bool has_lease_ = false, is_intact_ = false, had_name_ = false, is_unlinked_ = false, change_is_reported_ = false;
};

}  // namespace spile::staprun::bpf
