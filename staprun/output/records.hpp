// Reads the typed records of abi/records.h, and hands them to the writer of a format.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "abi/records.h"

namespace spile::staprun {

/// Of the JSON records and the CTF layout, which users keep in files. Additions leave it as it is.
constexpr int stored_format_version = 1;

struct Value {
  bool is_string = false;
  int64_t number = 0;
  std::string_view text;
};
using Values = std::span<const Value>;

/// Every time here is in nanoseconds of the traced machine's monotonic clock.
struct Start {
  uint64_t time;
  int64_t clock_offset;  ///< Added to a time, it gives nanoseconds since 1970.
  uint32_t cpu_count;
};

struct Event {
  std::string_view name, process;
  uint64_t time, address;
  uint32_t cpu;
  int32_t pid, tid;
  Values fields;  ///< A name and a value for each. The names are distinct identifiers.
};

/// A scalar, or one element of an array.
struct Element {
  std::string_view name;
  Values keys;
};

/// The views in the arguments last for the call. Only message() can come before start().
class RecordWriter {
 public:
  virtual ~RecordWriter() = default;

  virtual void start(const Start& start) = 0;
  virtual void event(const Event& event) = 0;
  /// `count` more of the CPU's events were lost before `time`.
  virtual void lost(uint32_t cpu, uint64_t count, uint64_t time) = 0;
  virtual void text(uint32_t cpu, std::string_view text) = 0;
  /// With its "WARNING: " or "ERROR: ". It has been shown on standard error already.
  virtual void message(std::string_view /*text*/) {}
  /// `value` is one value, or an aggregate's count, min, max, sum and average.
  virtual void global(const Element& /*element*/, Values /*value*/) {}
  /// `buckets` has the lowest value, the highest and the count of each. A step of 0 is logarithmic.
  virtual void histogram(const Element& /*element*/, int64_t /*step*/, Values /*buckets*/) {}
  virtual void end(uint64_t time) = 0;
  /// Makes what has come so far readable.
  virtual void flush() {}
};

/// The line that a script writes first.
std::string start_record(const stp_records_start_message& start);

/// For the output of one script.
class RecordReader {
 public:
  explicit RecordReader(RecordWriter& writer) : writer_(writer) {}

  /// For a script that was running already. The first records may be the ends of others, and the start may come twice.
  /// If an earlier reader has counted the losses so far, only later ones are counted.
  void join_late(bool counts_earlier_losses) {
    joins_late_ = true;
    counts_earlier_losses_ = counts_earlier_losses;
  }
  /// `line` has no newline. False if it is not what a script writes. Throws if the script is of a later release.
  bool read(std::string_view line);

 private:
  bool parse_values(std::string& record);
  bool has_shape(std::string_view shape) const;
  bool dispatch(char kind, uint32_t cpu);
  bool read_start();
  bool read_event(uint32_t cpu);
  bool read_stack();
  bool read_report(char kind);
  bool note_lost(uint64_t cpu, uint64_t total, uint64_t time);

  RecordWriter& writer_;
  std::map<uint32_t, std::string> unfinished_;  ///< By CPU.
  std::vector<std::optional<uint64_t>> lost_;   ///< By CPU. Empty until the start.
  /// A stack has no time or CPU of its own, and must not go back in the stream that it joins.
  uint64_t time_on_first_cpu_ = 0;
  bool joins_late_ = false;
  bool counts_earlier_losses_ = true;
  std::string record_;
  std::vector<Value> values_;
};

}  // namespace spile::staprun
