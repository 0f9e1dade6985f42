// Where a script's records go, once they are in order: as they are, or turned into another format.
#pragma once

#include <memory>

#include "base/output_format.hpp"
#include "base/rotating_output.hpp"

namespace spile::staprun {

struct CountedStack;

/// Where the user wants the output. No file is touched until the script has started.
struct OutputPlan {
  /// Borrowed. Used if there is no `file`, but in bulk mode only if `takes_bulk`.
  int descriptor = 1;
  std::string name = "standard output";
  bool takes_bulk = false;
  std::optional<std::string> file;
  Rotation rotation;
  bool is_daemon = false;
  Earlier earlier = Earlier::replace;
  bool announces_start = false;
  bool relays_records = false;  ///< For 'staprun --convert' to read.
  bool relays_stacks = false;   ///< The same; see relayed_stacks.hpp.

  Format format = Format::text;
  ProfileFiles profiles;
  std::string title;
  /// The records come from these hosts; see Converter::Settings.
  std::vector<std::string> hosts;
  bool shows_host_numbers = false;
  /// Other readers may have had some of the records, and the oldest may be gone.
  bool joins_late = false;

  /// The `file`, or else the `descriptor`.
  RotatingOutput open() const;
  /// If JSON goes to standard output, whatever else this process or its children print there goes to standard error.
  void keep_standard_output_for_json();
};

/// Any call may throw, if the output cannot be written.
class Sink {
 public:
  virtual ~Sink() = default;

  /// The script has started, so the files are made now.
  virtual void start() {}
  /// See OutputStream::watch.
  virtual void watch(int descriptor, const std::function<bool()>& on_ready) = 0;
  /// A descriptor whose reader's going is to end the script, even while nothing is written; or -1.
  virtual int lifeline() const { return -1; }
  /// How much more write() should get before switch_file().
  virtual size_t room() const { return SIZE_MAX; }
  virtual void write(std::string_view bytes) = 0;
  /// By default, as a folded line.
  virtual void write_stack(const CountedStack& stack);
  virtual void switch_file() = 0;
  /// Nothing more will come.
  virtual void finish() {}
};

/// Passes the bytes on as they are.
class TextSink : public Sink {
 public:
  explicit TextSink(RotatingOutput output) : output_(std::move(output)) {}

  void start() override { output_.start(); }
  void watch(int descriptor, const std::function<bool()>& on_ready) override { output_.watch(descriptor, on_ready); }
  size_t room() const override { return output_.room(); }
  void write(std::string_view bytes) override { output_.write(bytes); }
  void switch_file() override { output_.switch_file(); }

 private:
  RotatingOutput output_;
};

/// Each of these throws if the plan's files could not be written, and touches none.
std::unique_ptr<Sink> open_sink(const OutputPlan& plan);
std::unique_ptr<Sink> open_json_sink(const OutputPlan& plan);
std::unique_ptr<Sink> open_ctf_sink(const OutputPlan& plan);
std::unique_ptr<Sink> open_profile_sink(const OutputPlan& plan);

}  // namespace spile::staprun
