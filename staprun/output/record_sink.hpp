// What the sinks of typed records share.
#pragma once

#include "staprun/output/converter.hpp"
#include "staprun/output/sink.hpp"

namespace spile::staprun {

class RecordSink : public Sink {
 public:
  void write(std::string_view bytes) final;
  void finish() final;

 protected:
  explicit RecordSink(const OutputPlan& plan);

  /// Whether open() would replace what an earlier run wrote. Then only a script that starts may cause it.
  virtual bool would_replace() const = 0;
  /// Makes the files, and completes the settings.
  virtual void open(Converter::Settings& settings) = 0;
  /// Takes the next bytes, a few records' worth at a time.
  virtual void convert(std::string_view records) = 0;

  std::optional<Converter> converter_;  ///< Once the files are open.

 private:
  void open_and_catch_up();

  Converter::Settings settings_;
  std::string early_;
  bool has_failed_ = false;
};

}  // namespace spile::staprun
