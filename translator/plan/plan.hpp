// What any back end must work out before it writes code: who shares each global and how, and how deep calls may go.
#pragma once

#include <set>

#include "ir/backend.hpp"
#include "plan/tallies.hpp"

namespace spile::plan {

/// As struct stp_cache_shape.
struct ShareCache {
  size_t offset = 0;
  size_t entry_count = 0;
  size_t entry_bytes = 0;
};

/// Of an array that is kept in stripes; see abi/stripes.h.
struct Slot {
  size_t offset;
  size_t thread_key;
};

/// What a global needs beyond its type.
struct GlobalFacts {
  std::vector<ir::Histogram> histograms;
  /// It is shown as its first histogram, which is logarithmic if the script uses none.
  bool is_histogram_metric = false;
  bool is_sorted = false;
  bool tracks_variance = false;
  bool tracks_percentiles = false;
  /// Handlers that can run at the same time change or sort it.
  bool is_contended = false;
  bool is_tally = false;
  /// Of a scalar tally: where its share is in each context.
  std::optional<size_t> share_offset;
  /// Of a tally that is an array.
  ShareCache element_cache, page_cache;
  std::optional<Slot> slot;

  /// Whether a rare handler must stop every CPU's handlers to use it.
  bool is_gathered() const { return is_tally || slot; }
  bool has_own_lock() const { return is_contended && !is_gathered(); }
};

/// What one handler must hold while it uses globals.
struct Locks {
  struct Own {
    size_t global;
    bool is_exclusive;
  };
  std::vector<Own> own;  ///< In the order in which they are taken.
  bool uses_stripes = false;
  /// A frequent handler holds its own CPU's, and a rare one gathers.
  bool uses_tally_locks = false;

  bool empty() const { return own.empty() && !uses_stripes && !uses_tally_locks; }
};

class Plan {
 public:
  /// Borrows the program. By default, `nesting_limit` is the longest chain of calls and ten more.
  /// `arrays_grow` is whether those with no declared size have no limit on their elements.
  Plan(const ir::Program& program, const ir::Backend& backend, std::optional<int64_t> nesting_limit,
       bool arrays_grow = true);

  const ir::Program& program() const { return program_; }
  const ir::Backend& backend() const { return backend_; }
  const ir::CallGraph& calls() const { return calls_; }
  ir::Needs needs() const { return needs_; }
  const GlobalFacts& facts(size_t global) const { return facts_[global]; }
  const Reach& reach(size_t routine) const { return reach_[routine]; }
  size_t share_bytes() const { return share_bytes_; }
  size_t stripe_bytes() const { return stripe_bytes_; }
  bool is_gathering() const { return is_gathering_; }
  size_t bytes_of_number_or_aggregate(size_t global) const;
  Locks locks_for(const ir::Node& code) const;
  int64_t nesting_limit() const { return nesting_limit_; }
  /// Whether a call of this function counts against MAXNESTING.
  bool counts_nesting(size_t routine) const;
  /// See abi/long_reads.h.
  bool runs_in_pieces(size_t routine) const { return handlers_in_pieces_.contains(routine); }

 private:
  void gather_facts(const ir::Node& node);
  void track(size_t global, ir::Statistic statistic);
  void plan_nesting(std::optional<int64_t> limit);
  void plan_pieces();
  void plan_sharing(bool arrays_grow);
  void plan_stripes();
  void plan_shares();
  ShareCache add_cache(size_t bytes_of_share, size_t room);
  size_t bytes_without_percentiles(size_t global) const;

  const ir::Program& program_;
  ir::Backend backend_;
  ir::CallGraph calls_;
  ir::Needs needs_;
  std::vector<Reach> reach_;
  std::vector<GlobalFacts> facts_;
  std::set<size_t> handlers_in_pieces_;
  size_t share_bytes_ = 0;
  size_t stripe_bytes_ = 0;
  bool is_gathering_ = false;
  bool watches_nesting_ = false;
  int64_t nesting_limit_ = 0;
};

}  // namespace spile::plan
