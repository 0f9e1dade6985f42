// --format=json: one object a line. doc/events.md has their shapes.
#pragma once

#include <optional>

#include "staprun/output/records.hpp"

namespace spile::staprun {

/// The first line of the output.
std::string json_header();

class JsonWriter : public RecordWriter {
 public:
  /// Appends to `output`. `host` goes into every record, under --remote.
  JsonWriter(std::string& output, const std::optional<std::string>& host);

  void start(const Start& start) override;
  void event(const Event& event) override;
  void lost(uint32_t cpu, uint64_t count, uint64_t time) override;
  void text(uint32_t cpu, std::string_view text) override;
  void message(std::string_view text) override;
  void global(const Element& element, Values value) override;
  void histogram(const Element& element, int64_t step, Values buckets) override;
  void end(uint64_t time) override;

 private:
  void open(std::string_view type);
  void open(std::string_view type, const Element& element);
  void close() { output_ += "}\n"; }
  void add_key(std::string_view key);
  void add(std::string_view key, int64_t number);
  void add(std::string_view key, std::string_view text);
  void add_time(uint64_t time);
  void write_text(std::string_view type, std::string_view text);

  std::string& output_;
  std::optional<std::string> host_;
  int64_t clock_offset_ = 0;
  uint64_t lost_ = 0;
  std::map<uint32_t, std::string> unfinished_characters_;  ///< By CPU.
};

}  // namespace spile::staprun
