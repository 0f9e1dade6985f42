// Fetches debug files from the servers of $DEBUGINFOD_URLS in the background, since a server may stall.
#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <set>
#include <string>

namespace spile::staprun {

/// Any thread may call it. Its own thread keeps it alive, and is never waited for.
class DebugDownloads : public std::enable_shared_from_this<DebugDownloads> {
 public:
  /// `on_end` runs in the background each time that a download ends.
  explicit DebugDownloads(std::function<void()> on_end) : on_end_(std::move(on_end)) {}

  /// Starts a download, unless this file was tried before.
  void request(const std::string& build_id);
  bool is_pending(const std::string& build_id);
  /// Returns once the download has ended, or after stop_waiting(). False if it gave up, as no bytes were arriving.
  bool wait_for(const std::string& build_id);
  void stop_waiting();

 private:
  using Clock = std::chrono::steady_clock;

  void download_all();
  bool is_queued(const std::string& build_id) const;

  std::function<void()> on_end_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::string> queue_;  ///< The first is under way.
  std::set<std::string> tried_;
  Clock::time_point last_progress_;
  bool may_wait_ = true;
};

}  // namespace spile::staprun
