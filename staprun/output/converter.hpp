// Turns the records of one run, from any number of hosts, into JSON or CTF.
#pragma once

#include <memory>
#include <optional>

#include "staprun/output/records.hpp"

namespace spile::staprun {

class CtfWriter;

class Converter {
 public:
  struct Settings {
    std::optional<std::string> trace_folder;  ///< For CTF. Without it, JSON.
    /// Under --remote. Each line then starts with "N: ", its host's place in this list, unless stap wrote it.
    std::vector<std::string> hosts;
    bool shows_host_numbers = false;  ///< Before each line of text that is printed beside a CTF trace.
    /// See RecordReader.
    bool joins_late = false;
    bool counts_earlier_losses = true;
  };

  /// Throws if the trace cannot be created.
  explicit Converter(const Settings& settings);
  ~Converter();

  /// Takes the next bytes of the run's output, which need not end a line. Throws if the trace cannot be written.
  void feed(std::string_view bytes);
  /// What is now due on the output: the JSON but for its header, or under CTF the printed text.
  std::string take_output();
  size_t unreadable_lines() const { return unreadable_lines_; }
  /// Under CTF: ends the trace, and goes on with a new one.
  void move_trace_to(const std::string& folder);
  uint64_t trace_bytes() const;

 private:
  struct Host;

  bool read_line(std::string_view line);

  bool has_prefixes_;
  std::vector<std::unique_ptr<Host>> hosts_;
  std::vector<CtfWriter*> traces_;
  std::unique_ptr<Host> translator_;  ///< For its warnings. Null if the format has no place for them.
  std::string output_;
  std::string unfinished_line_;
  size_t unreadable_lines_ = 0;
};

}  // namespace spile::staprun
