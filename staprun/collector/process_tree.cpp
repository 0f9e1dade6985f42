#include "staprun/collector/process_tree.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "base/files.hpp"
#include "base/text.hpp"

namespace spile::staprun {
namespace {

/// In /proc/PID/stat, after the name.
enum Field { state = 0, user_ticks = 11, thread_count = 17, start_ticks = 19 };

std::vector<pid_t> children_of(pid_t process) {
  std::vector<pid_t> children;
  const std::string folder = fmt::format("/proc/{}/task", process);
  for (const std::string& thread : list_directory(folder)) {
    const std::string list = try_read_file(fmt::format("{}/{}/children", folder, thread)).value_or("");
    for (const std::string& child : split(list, " ")) children.push_back(std::stoi(child));
  }
  return children;
}

}  // namespace

std::optional<ProcessFacts> read_process(pid_t id) {
  const std::string text = try_read_file(fmt::format("/proc/{}/stat", id)).value_or("");
  const size_t name_start = text.find('(') + 1;
  const size_t name_end = text.rfind(')');
  if (name_end == std::string::npos) return std::nullopt;
  const std::vector<std::string> fields = split(text.substr(name_end + 1), " ");
  if (fields.size() <= start_ticks || (fields[state] == "Z" && fields[thread_count] == "1")) return std::nullopt;
  const auto tick = std::chrono::nanoseconds(std::chrono::seconds(1)) / sysconf(_SC_CLK_TCK);
  return ProcessFacts{id, text.substr(name_start, name_end - name_start), tick * std::stoll(fields[user_ticks]),
                      std::stoull(fields[start_ticks])};
}

pid_t own_id_of(pid_t id) {
  for (const std::string& line : split(try_read_file(fmt::format("/proc/{}/status", id)).value_or(""), "\n")) {
    if (line.starts_with("NSpid:")) return std::stoi(split(line, "\t").back());
  }
  return id;
}

ProcessTree::ProcessTree(pid_t root) {
  if (const std::optional<ProcessFacts> facts = read_process(root)) start_times_[root] = facts->started_at;
}

std::vector<ProcessFacts> ProcessTree::living_members() {
  std::vector<ProcessFacts> members;
  const auto add = [&](const ProcessFacts& facts) {
    if (start_times_.emplace(facts.id, facts.started_at).second) members.push_back(facts);
  };
  for (const auto& [id, started_at] : std::exchange(start_times_, {})) {
    if (const auto facts = read_process(id); facts && facts->started_at == started_at) add(*facts);
  }
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows.
  for (size_t i = 0; i < members.size(); i++) {
    for (const pid_t child : children_of(members[i].id)) {
      if (const auto facts = start_times_.contains(child) ? std::nullopt : read_process(child)) add(*facts);
    }
  }
  return members;
}

}  // namespace spile::staprun
