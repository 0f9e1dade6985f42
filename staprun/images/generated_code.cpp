#include "staprun/images/generated_code.hpp"

#include <fmt/core.h>

#include <set>

namespace spile::staprun {
namespace {

using namespace std::chrono_literals;

/// For the names of all processes.
constexpr size_t most_bytes = size_t{256} << 20;
/// Making tables takes no more than this part of the time.
constexpr int share_of_time = 10;
constexpr auto time_between_looks = 5ms;

}  // namespace

void GeneratedCode::add(const stp_generated_code& code) {
  const std::lock_guard lock(mutex_);
  if (windows_.contains(code.key)) return;
  std::shared_ptr<Process>& process = processes_[code.process];
  if (process) refresh(*process);
  // Once a process has ended, its number may be another's.
  if (!process || !process->map.may_grow()) process = std::make_shared<Process>(Process{{code.process, started_at_}});
  windows_.emplace(code.key, Window{process, code.window_start});
}

void GeneratedCode::refresh(Process& process) {
  const size_t of_others = bytes_ - process.map.names().bytes();
  if (process.map.refresh(most_bytes - std::min(of_others, most_bytes))) process.version++;
  bytes_ = of_others + process.map.names().bytes();
  process.next_look = Clock::now() + time_between_looks;
}

std::optional<std::string> GeneratedCode::name_at(uint64_t key, uint64_t offset) {
  const std::lock_guard lock(mutex_);
  const auto window = windows_.find(key);
  if (window == windows_.end()) return std::nullopt;
  Process& process = *window->second.process;
  const uint64_t address = window->second.start + offset;
  if (Clock::now() >= process.next_look || process.map.names().name_at(address).empty()) refresh(process);
  return process.map.names().name_at(address);
}

std::vector<uint64_t> GeneratedCode::unsettled_keys() const {
  const std::lock_guard lock(mutex_);
  std::vector<uint64_t> keys;
  for (const auto& [key, window] : windows_) {
    if (window.process->map.may_grow() || window.version_sent != window.process->version) keys.push_back(key);
  }
  return keys;
}

void GeneratedCode::forget_sending(uint64_t key) {
  const std::lock_guard lock(mutex_);
  windows_.at(key).version_sent = 0;
}

void GeneratedCode::settle(uint64_t key) {
  const std::lock_guard lock(mutex_);
  Window& window = windows_.at(key);
  refresh(*window.process);
  window.version_sent = window.process->version;
}

std::optional<ImageTables> GeneratedCode::fresh_tables(uint64_t key, bool is_final) {
  const std::lock_guard lock(mutex_);
  const Clock::time_point start = Clock::now();
  Window& window = windows_.at(key);
  refresh(*window.process);
  if (window.version_sent == window.process->version || (start < window.next_tables && !is_final)) return std::nullopt;

  ImageTables tables(window.process->map.path());
  const auto& entries = window.process->map.names().entries();
  for (auto entry = entries.lower_bound(window.start);
       entry != entries.end() && entry->first - window.start < STP_GENERATED_WINDOW; ++entry) {
    const uint64_t size = std::min<uint64_t>(entry->second.end - entry->first, UINT32_MAX);
    tables.symbols.push_back({static_cast<stp_u32>(entry->first - window.start), static_cast<stp_u32>(size),
                              static_cast<stp_u32>(tables.text.size())});
    tables.text.append(entry->second.name).push_back('\0');
  }
  window.version_sent = window.process->version;
  window.next_tables = start + (Clock::now() - start) * share_of_time;
  return tables;
}

std::vector<std::string> GeneratedCode::warnings() {
  const std::lock_guard lock(mutex_);
  std::set<std::string> advised;
  std::vector<std::string> warnings;
  for (const auto& [id, process] : processes_) {
    refresh(*process);
    const PerfMap& map = process->map;
    if (map.names().entries().empty() && !map.advice().empty() && advised.insert(map.advice()).second)
      warnings.push_back(fmt::format("the code that process {} compiled has no names, as it wrote no {}; {}", id,
                                     map.path(), map.advice()));
  }
  if (bytes_ >= most_bytes)
    warnings.emplace_back("the JITs' maps hold over 256 MB of names, and the rest were not read");
  return warnings;
}

}  // namespace spile::staprun
