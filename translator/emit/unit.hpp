// What the routines of one generated file share: the plan, names and constants.
#pragma once

#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "emit/c_text.hpp"
#include "emit/emit.hpp"
#include "ir/format.hpp"

namespace spile::emit {

class Unit {
 public:
  Unit(const plan::Plan& plan, const Options& options);

  const plan::Plan& plan() const { return plan_; }
  const ir::Program& program() const { return program_; }
  const Options& options() const { return options_; }
  const ir::CallGraph& calls() const { return plan_.calls(); }
  /// A bit for each key of the array that is a string.
  unsigned string_keys(size_t global) const;
  /// Whether the array may pass its first size.
  bool grows(size_t global) const;
  /// As STP_STRING_BYTES.
  size_t string_bytes() const;
  bool allows_long_strings() const { return options_.limits.string_bytes > options_.limits.usual_string_bytes; }
  /// Of a string that a return probe keeps from the entry; see stp_keep_string().
  size_t kept_string_bytes();
  bool keeps_long_strings() const { return keeps_long_strings_; }
  std::string cut_to_limit(const std::string& text);
  size_t cut_literals() const { return cut_literals_; }
  /// Whether the compiler, left to itself, might keep more of the routine's values on the stack than fit.
  bool is_large(size_t routine) const;
  bool may_be_inlined(size_t routine) const;

  std::string global_name(size_t global) const { return c_name('g', global, program_.globals[global].name); }
  std::string function_name(size_t routine) const { return c_name('f', routine, program_.routines[routine].name); }
  /// Where a thread's own variable is among that thread's values, and how much they all take.
  size_t thread_offset(size_t global) const { return thread_offsets_.at(global); }
  size_t thread_bytes() const { return thread_bytes_; }
  /// Where the global stands in stp_script.globals.
  size_t global_position(size_t global) const { return global_positions_[global]; }
  /// A C pointer to it there.
  std::string description(size_t global) const { return "&globals[" + std::to_string(global_position(global)) + "]"; }
  std::string histogram(size_t global, const ir::Histogram& shape) const;

  // Each of these defines a constant once, and returns a C expression for it.
  std::string literal(const std::string& text);
  /// Not cut to MAXSTRINGLEN.
  std::string whole_literal(const std::string& text);
  std::string format(const std::vector<ir::FormatPiece>& pieces);
  /// The prefix of the functions that STP_DEFINE_LOOKUP makes for the array's keys.
  std::string lookup(size_t global);
  std::string regex(const ir::Regex& whole);
  std::string anchor(const ir::Anchor& anchor);
  void declare(const ir::Native& native);

  /// Notes its size, and gives it without the groups that nothing reads.
  ir::Regex use_regex(ir::Regex regex);

  /// The definitions made so far.
  std::string constants() const;
  const std::vector<const ir::Anchor*>& anchors() const { return anchors_; }
  size_t largest_regex() const { return largest_regex_; }
  size_t most_groups() const { return most_groups_; }

 private:
  void measure_size(size_t routine);
  /// The definition is `before`, its name and `after`. Returns the name.
  std::string intern(const char* prefix, const std::string& before, const std::string& after);

  const plan::Plan& plan_;
  const ir::Program& program_;
  const Options& options_;
  std::vector<size_t> global_positions_;
  std::map<size_t, size_t> thread_offsets_;
  size_t thread_bytes_ = 0;
  bool keeps_long_strings_ = false;
  size_t cut_literals_ = 0;
  /// Each routine's nodes, with those of the callees that may be inlined in it.
  std::vector<size_t> sizes_;

  std::string constants_;
  std::unordered_map<std::string, std::string> constant_names_;
  std::vector<const ir::Anchor*> anchors_;
  std::map<std::pair<std::string, std::string>, size_t> anchor_indices_;
  std::set<std::string> natives_;
  size_t largest_regex_ = 0;
  size_t most_groups_ = 0;
};

}  // namespace spile::emit
