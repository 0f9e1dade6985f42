// --format=ctf: a CTF 1.8 trace. doc/events.md has its layout. It is readable after every write.
#pragma once

#include <optional>
#include <unordered_map>

#include "staprun/output/records.hpp"

namespace spile::staprun {

/// The paths that an earlier trace has in the folder. Throws if it holds anything else.
std::vector<std::string> earlier_trace_in(const std::string& folder);
/// Creates the folder, or empties it of an earlier trace. Throws, and removes nothing, if it holds anything else.
void prepare_trace_folder(const std::string& folder);
/// Each of several hosts has a folder within it.
std::string host_trace_folder(const std::string& folder, size_t host, size_t host_count);

class CtfWriter : public RecordWriter {
 public:
  /// A trace holds only events. Text is appended to `output`, with `prefix` before each line.
  CtfWriter(std::string folder, std::optional<std::string> host, std::string& output, std::string prefix);

  void start(const Start& start) override;
  void event(const Event& event) override;
  void lost(uint32_t cpu, uint64_t count, uint64_t time) override;
  void text(uint32_t cpu, std::string_view text) override;
  void end(uint64_t time) override;
  void flush() override;

  /// Goes on with a new trace.
  void move_to(std::string folder);
  uint64_t bytes_written() const { return bytes_written_; }

 private:
  /// One CPU's, and the packet that is being filled.
  struct Stream {
    uint32_t cpu;
    uint64_t begin, latest;
    uint64_t discarded = 0, packet_count = 0;
    std::string events;
  };

  void begin_trace();
  uint32_t class_of(const Event& event);
  void write_packet(Stream& stream);

  std::string folder_;
  std::optional<std::string> host_;
  std::string& output_;
  std::string prefix_;
  bool is_within_line_ = false;
  int64_t clock_offset_ = 0;
  uint64_t bytes_written_ = 0;
  std::vector<Stream> streams_;
  std::unordered_map<std::string, uint32_t> classes_;  ///< By name, and the fields' names and types.
  std::vector<std::vector<size_t>> field_orders_;      ///< By class.
  std::string class_key_;
};

}  // namespace spile::staprun
