// Puts the records of the per-CPU trace files back in the order in which they were written.
#pragma once

#include <poll.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "abi/control.h"

namespace spile::staprun {

class TraceMerger {
 public:
  /// Borrows non-blocking descriptors.
  explicit TraceMerger(const std::vector<int>& descriptors);

  /// See abi/stack_records.h.
  void expect_marks() { expects_marks_ = true; }
  size_t file_count() const { return files_.size(); }
  /// What to poll for a file. Its descriptor is -1 once it has ended, and while it is too far ahead of the others.
  pollfd wait_for(size_t file) const;
  /// Reads one batch. False if there was nothing to read, or no room.
  bool read(size_t file);

  enum class End { no_more, no_room, switch_file, marked };
  /// The bytes are valid until the next call of any method.
  struct Batch {
    std::string_view bytes;
    End end = End::no_more;
    /// With End::marked: the record that follows the bytes, without its NUL, and its number.
    std::string_view marked;
    uint32_t sequence = 0;
  };

  /// The text of the records that are next in sequence, in at most `room` bytes.
  Batch merge(size_t room);
  /// One file's records with their headers, for bulk mode.
  Batch take_unmerged(size_t file, size_t room);
  /// Records up to this one may be missing, and are not waited for.
  void resume_after(uint32_t last_sequence);
  /// Whether records are waiting for an earlier one that has not been read.
  bool is_waiting() const;
  /// Gives up on the missing records, and returns how many those are.
  uint32_t skip_gap();

 private:
  struct File {
    int descriptor;
    std::unique_ptr<char[]> buffer;  ///< Untouched until it is needed, which matters with many CPUs.
    size_t start = 0;
    size_t end = 0;
    bool has_ended = false;

    /// The header of the first record, if all of that record is here.
    std::optional<stp_record_header> first_record() const;
  };

  bool take_records(File& file, size_t room, Batch& batch);
  /// False if the file's first record is not marked.
  bool take_marked(File& file, const stp_record_header& header, Batch& batch) const;
  std::optional<uint32_t> gap_size() const;
  bool pass_settled_gap();

  std::vector<File> files_;
  bool expects_marks_ = false;
  uint32_t next_sequence_ = 1;
  std::optional<uint32_t> last_settled_;
  std::vector<char> text_;
  size_t text_length_ = 0;
};

}  // namespace spile::staprun
