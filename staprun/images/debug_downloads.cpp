#include "staprun/images/debug_downloads.hpp"

#include <algorithm>
#include <thread>

#include "elf/debuginfod.hpp"

namespace spile::staprun {
namespace {

constexpr std::chrono::seconds patience_with_silence{3};
constexpr size_t most_queued = 256;
constexpr size_t most_remembered = 10000;

}  // namespace

void DebugDownloads::request(const std::string& build_id) {
  const std::lock_guard lock(mutex_);
  if (tried_.size() >= most_remembered) tried_ = {queue_.begin(), queue_.end()};
  if (queue_.size() >= most_queued || !tried_.insert(build_id).second) return;
  queue_.push_back(build_id);
  if (queue_.size() > 1) return;
  last_progress_ = Clock::now();
  std::thread(&DebugDownloads::download_all, shared_from_this()).detach();
}

void DebugDownloads::download_all() {
  const auto note_progress = [this] {
    const std::lock_guard lock(mutex_);
    last_progress_ = Clock::now();
  };
  std::unique_lock lock(mutex_);
  while (!queue_.empty()) {
    const std::string build_id = queue_.front();
    lock.unlock();
    target::download_debug_file(build_id, note_progress);
    lock.lock();
    last_progress_ = Clock::now();
    queue_.pop_front();
    changed_.notify_all();
    on_end_();
  }
}

bool DebugDownloads::is_queued(const std::string& build_id) const {
  return std::find(queue_.begin(), queue_.end(), build_id) != queue_.end();
}

bool DebugDownloads::is_pending(const std::string& build_id) {
  const std::lock_guard lock(mutex_);
  return is_queued(build_id);
}

bool DebugDownloads::wait_for(const std::string& build_id) {
  std::unique_lock lock(mutex_);
  while (may_wait_ && is_queued(build_id)) {
    const Clock::time_point deadline = last_progress_ + patience_with_silence;
    if (Clock::now() >= deadline) return false;
    changed_.wait_until(lock, deadline);
  }
  return true;
}

void DebugDownloads::stop_waiting() {
  const std::lock_guard lock(mutex_);
  may_wait_ = false;
  changed_.notify_all();
}

}  // namespace spile::staprun
