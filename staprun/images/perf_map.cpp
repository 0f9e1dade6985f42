#include "staprun/images/perf_map.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/openat2.h>
#include <poll.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <charconv>

#include "base/text.hpp"
#include "staprun/output/stacks.hpp"

namespace spile::staprun {
namespace {

/// A longer line is passed over.
constexpr size_t block_bytes = size_t{64} << 10;
constexpr off_t most_file_bytes = off_t{1} << 30;
constexpr size_t bytes_compared = 64;
constexpr size_t bytes_per_entry = 96;

bool take_hexadecimal(std::string_view& text, uint64_t& number) {
  if (text.starts_with("0x")) text.remove_prefix(2);
  const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), number, 16);
  text.remove_prefix(end - text.data());
  if (problem != std::errc() || !text.starts_with(' ')) return false;
  text.remove_prefix(1);
  return true;
}

/// V8 tells how far it has compiled a function, which would make several of one.
std::string_view without_tier(std::string_view name) {
  for (const std::string_view kind : {"LazyCompile:", "JS:", "Function:", "Script:", "Eval:"}) {
    if (!name.starts_with(kind)) continue;
    name.remove_prefix(kind.size());
    return trim(name.substr(std::min(name.find_first_not_of("~^+*'"), name.size())));
  }
  return name;
}

std::string advice_for(const std::string& mappings) {
  if (contains(mappings, "/libjvm.so")) {
    return "start java with -XX:+PreserveFramePointer, and either add -XX:+UnlockDiagnosticVMOptions "
           "-XX:+DumpPerfMapAtExit or run 'jcmd PID Compiler.perfmap' before the script ends";
  }
  if (contains(mappings, "/libnode.so") || contains(mappings, "/node\n")) return "start node with --perf-basic-prof";
  return "";
}

/// The words after the label of a line of /proc/PID/status.
std::vector<std::string> status_words(const std::string& status, const std::string& label) {
  const size_t start = status.find("\n" + label);
  if (start == std::string::npos) return {};
  const size_t first = start + 1 + label.size();
  return split(status.substr(first, status.find('\n', first) - first), " \t");
}

/// Nothing if the process has gone.
std::optional<time_t> start_time_of(const std::string& folder) {
  constexpr size_t start_time_field = 19;
  const std::string text = try_read_file(folder + "/stat").value_or("");
  const std::vector<std::string> fields = split(text.substr(text.rfind(')') + 1), " ");
  const std::optional<int64_t> ticks =
      fields.size() > start_time_field ? parse_decimal(fields[start_time_field]) : std::nullopt;
  timespec since_boot{};
  clock_gettime(CLOCK_BOOTTIME, &since_boot);
  return ticks ? std::optional(time(nullptr) - since_boot.tv_sec + *ticks / sysconf(_SC_CLK_TCK)) : std::nullopt;
}

}  // namespace

void CodeNames::add_line(std::string_view line) {
  uint64_t start = 0;
  uint64_t size = 0;
  if (!take_hexadecimal(line, start) || !take_hexadecimal(line, size) || start + size <= start) return;
  const std::string name = escape_controls(without_tier(trim(line)));
  if (name.empty()) return;
  auto hidden = entries_.lower_bound(start);
  if (hidden != entries_.begin() && std::prev(hidden)->second.end > start) --hidden;
  while (hidden != entries_.end() && hidden->first < start + size) {
    bytes_ -= hidden->second.name.size() + bytes_per_entry;
    hidden = entries_.erase(hidden);
  }
  bytes_ += name.size() + bytes_per_entry;
  entries_.emplace_hint(hidden, start, Entry{start + size, name});
}

std::string CodeNames::name_at(uint64_t address) const {
  const auto after = entries_.upper_bound(address);
  return after != entries_.begin() && address < std::prev(after)->second.end ? std::prev(after)->second.name : "";
}

PerfMap::PerfMap(pid_t process, time_t since)
    : process_(static_cast<int>(syscall(SYS_pidfd_open, process, 0))), owner_(geteuid()), oldest_(since) {
  const std::string folder = fmt::format("/proc/{}", process);
  const std::string status = try_read_file(folder + "/status").value_or("");
  const std::vector<std::string> numbers = status_words(status, "NSpid:");
  const std::vector<std::string> users = status_words(status, "Uid:");
  advice_ = advice_for(try_read_file(folder + "/maps").value_or(""));
  FileDescriptor root(open((folder + "/root").c_str(), O_PATH | O_CLOEXEC));
  const bool is_alive = root && !numbers.empty() && !users.empty();
  if (is_alive) {
    owner_ = static_cast<uid_t>(parse_decimal(users.back()).value_or(0));
    oldest_ = start_time_of(folder).value_or(since);
  } else {
    root = FileDescriptor(open("/", O_PATH | O_CLOEXEC));
  }
  path_ = fmt::format("/tmp/perf-{}.map", is_alive ? numbers.back() : std::to_string(process));
  // A link in a container must not lead out of it.
  open_how how{.flags = O_PATH | O_DIRECTORY | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS};
  folder_ = FileDescriptor(static_cast<int>(syscall(SYS_openat2, root.get(), "/tmp", &how, sizeof how)));
}

bool PerfMap::refresh(size_t most_bytes) {
  // The clocks of a start and of a file each round their own way.
  constexpr time_t rounding = 2;
  if (!folder_) return false;
  pollfd end{process_.get(), POLLIN, 0};
  const bool has_ended = !process_ || poll(&end, 1, 0) != 0;
  // Opening a device could do anything, so the file is looked at first.
  const FileDescriptor place(openat(folder_.get(), base_name(path_).c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
  struct stat status {};
  const bool is_its_own = place && fstat(place.get(), &status) == 0 && S_ISREG(status.st_mode) &&
                          (status.st_uid == owner_ || status.st_uid == 0) && status.st_mtime + rounding >= oldest_;
  const FileDescriptor file(is_its_own ? open(path_of_descriptor(place.get()).c_str(), O_RDONLY | O_CLOEXEC) : -1);
  if (has_ended) {
    folder_.close();
    process_.close();
  }
  return file && read_from(file.get(), most_bytes);
}

bool PerfMap::read_from(int file, size_t most_bytes) {
  std::string block(last_bytes_.size(), '\0');
  const off_t compared_from = bytes_read_ - static_cast<off_t>(block.size());
  if (pread(file, block.data(), block.size(), compared_from) < 0 || block != last_bytes_) bytes_read_ = 0;

  const off_t start = bytes_read_;
  block.resize(block_bytes);
  while (bytes_read_ < most_file_bytes && names_.bytes() < most_bytes) {
    const ssize_t count = pread(file, block.data(), block.size(), bytes_read_);
    std::string_view text(block.data(), std::max<ssize_t>(count, 0));
    const bool is_within_line = bytes_read_ != 0 && !last_bytes_.ends_with('\n');
    // The last line may be half written.
    if (text.size() < block_bytes || contains(text, "\n")) text = text.substr(0, text.rfind('\n') + 1);
    if (text.empty()) break;
    bytes_read_ += static_cast<off_t>(text.size());
    last_bytes_ = text.substr(text.size() - std::min(text.size(), bytes_compared));
    if (is_within_line || !text.ends_with('\n')) take_line(text);
    while (!text.empty()) names_.add_line(take_line(text));
  }
  if (bytes_read_ == 0) last_bytes_.clear();
  return bytes_read_ != start;
}

}  // namespace spile::staprun
