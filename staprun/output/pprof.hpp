// Stacks as a profile for pprof, in the format of its profile.proto.
#pragma once

#include <chrono>
#include <map>
#include <span>

#include "staprun/output/stacks.hpp"

namespace spile::staprun {

class Pprof {
 public:
  void add(const CountedStack& stack);
  bool is_empty() const { return samples_.empty(); }
  /// The whole file, which is gzipped.
  std::string encode(const std::string& title, std::chrono::system_clock::time_point start,
                     std::chrono::nanoseconds duration);

 private:
  /// Numbers each distinct value, from 0.
  template <typename Value>
  class Table {
   public:
    uint64_t index_of(const Value& value) {
      const auto [entry, is_new] = indices_.try_emplace(value, rows_.size());
      if (is_new) rows_.push_back(&entry->first);
      return entry->second;
    }
    /// The format's IDs start from 1.
    uint64_t id_of(const Value& value) { return index_of(value) + 1; }
    size_t size() const { return rows_.size(); }
    const Value& operator[](size_t index) const { return *rows_[index]; }

   private:
    std::map<Value, uint64_t> indices_;
    std::vector<const Value*> rows_;
  };

  /// Two strings: a mapping's path and build ID, or a function's name and source file.
  using Names = std::pair<uint64_t, uint64_t>;

  struct Location {
    uint64_t mapping, offset;
    /// Functions and their lines. Each is inlined into the next.
    std::vector<std::pair<uint64_t, uint64_t>> lines;
    bool operator<(const Location& other) const {
      return std::tie(mapping, offset, lines) < std::tie(other.mapping, other.offset, other.lines);
    }
  };

  struct Sample {
    uint64_t label;
    std::vector<uint64_t> locations;
    bool operator<(const Sample& other) const {
      return std::tie(label, locations) < std::tie(other.label, other.locations);
    }
  };

  uint64_t string_index(std::string_view text);
  uint64_t location_id(std::span<const Frame* const> frames);
  void encode_samples(std::string& message);
  void encode_places(std::string& message) const;

  Table<std::string> strings_, units_;
  Table<Names> mappings_, functions_;
  Table<Location> locations_;
  /// A value for each unit, as far as the last that is not 0.
  std::map<Sample, std::vector<int64_t>> samples_;
};

}  // namespace spile::staprun
