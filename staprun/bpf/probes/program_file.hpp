// A program or library that a script names. A uprobe belongs to an inode, whatever that comes to hold, so the file is
// checked against what was translated, and a lease keeps writers waiting until its breakpoints have gone.
#pragma once

#include "staprun/bpf/family.hpp"

namespace spile::staprun::bpf {

/// The target's file at that path, or else this process's. Leaves errno set if there is none.
FileDescriptor open_program(const Services& services, const std::string& path);

class ProgramFile {
 public:
  /// Throws unless it is the build that was translated.
  ProgramFile(const Services& services, const portable::Record& anchor);

  int descriptor() const { return file_.get(); }
  /// Whether it may have breakpoints.
  bool is_intact() const { return is_intact_; }
  /// Whether someone wants to write to it, or has done so. Then give_way() is due, once its breakpoints have gone.
  bool is_changing();
  void give_way();
  /// For a file that is not intact. Returns whether it is so again.
  bool check_again();

 private:
  std::string path() const { return anchor_.text("image"); }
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
  bool has_lease_ = false, is_intact_ = false, is_unlinked_ = false, change_is_reported_ = false;
};

}  // namespace spile::staprun::bpf
