// What the routines of one generated file share: names, constants, and facts about the whole program.
#pragma once

#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "emit/c_text.hpp"
#include "emit/emit.hpp"
#include "emit/tallies.hpp"
#include "ir/format.hpp"

namespace spile::emit {

/// What a global needs beyond its type.
struct GlobalFacts {
  std::vector<ir::Histogram> histograms;
  bool is_sorted = false;
  bool tracks_variance = false;
  /// Handlers that can run at the same time change or sort it.
  bool is_contended = false;
  bool is_tally = false;
  /// Of a scalar tally: where its share is in each context.
  std::optional<size_t> share_offset;

  bool has_own_lock() const { return is_contended && !is_tally; }
};

class Unit {
 public:
  Unit(const ir::Program& program, const Options& options);

  const ir::Program& program() const { return program_; }
  const Options& options() const { return options_; }
  const ir::CallGraph& calls() const { return calls_; }
  const GlobalFacts& facts(size_t global) const { return facts_[global]; }
  const Reach& reach(size_t routine) const { return reach_[routine]; }
  /// Whether a handler must hold some lock to use it.
  bool is_guarded(size_t global) const { return facts_[global].is_tally ? is_gathering_ : facts_[global].is_contended; }
  size_t share_bytes() const { return share_bytes_; }
  /// A bit for each key of the array that is a string.
  unsigned string_keys(size_t global) const;
  /// As STP_STRING_BYTES.
  size_t string_bytes() const;
  int64_t nesting_limit() const { return nesting_limit_; }
  /// Whether a call of this function counts against MAXNESTING.
  bool counts_nesting(size_t routine) const;

  std::string global_name(size_t global) const { return c_name('g', global, program_.globals[global].name); }
  std::string function_name(size_t routine) const { return c_name('f', routine, program_.routines[routine].name); }
  /// Where the global stands in stp_script.globals.
  size_t global_position(size_t global) const { return global_positions_[global]; }
  std::string histogram(size_t global, const ir::Histogram& shape) const;

  // Each of these defines a constant once, and returns a C expression for it.
  std::string literal(const std::string& text);
  /// Not cut to MAXSTRINGLEN.
  std::string whole_literal(const std::string& text);
  std::string format(const std::vector<ir::FormatPiece>& pieces);
  /// The prefix of the functions that STP_DEFINE_LOOKUP makes for the array's keys.
  std::string lookup(size_t global);
  std::string regex(const ir::Regex& regex);
  std::string anchor(const ir::Anchor& anchor);
  void declare(const ir::Native& native);

  /// The definitions made so far.
  std::string constants() const;
  const std::vector<const ir::Anchor*>& anchors() const { return anchors_; }
  const std::map<std::string, const ir::Native*>& natives() const { return natives_; }
  size_t largest_regex() const { return largest_regex_; }
  size_t most_groups() const { return most_groups_; }

 private:
  void gather_facts(const ir::Node& node);
  void measure_calls();
  void plan_sharing();
  /// The definition is `before`, its name and `after`. Returns the name.
  std::string intern(const char* prefix, const std::string& before, const std::string& after);

  const ir::Program& program_;
  const Options& options_;
  ir::CallGraph calls_;
  std::vector<Reach> reach_;
  std::vector<GlobalFacts> facts_;
  std::vector<size_t> global_positions_;
  size_t share_bytes_ = 0;
  bool is_gathering_ = false;
  bool reads_groups_ = false;
  bool has_recursion_ = false;
  int64_t longest_chain_ = 0;
  int64_t nesting_limit_ = 0;

  std::string constants_;
  std::unordered_map<std::string, std::string> constant_names_;
  std::vector<const ir::Anchor*> anchors_;
  std::map<std::pair<std::string, std::string>, size_t> anchor_indices_;
  std::map<std::string, const ir::Native*> natives_;
  size_t largest_regex_ = 0;
  size_t most_groups_ = 0;
};

}  // namespace spile::emit
