#include "elf/debuginfod.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "base/files.hpp"
#include "base/text.hpp"

namespace spile::target {
namespace {

template <typename Function>
Function* function_in(void* library, const char* name) {
  return reinterpret_cast<Function*>(dlsym(library, name));
}

struct Progress {
  const std::function<void()>* report = nullptr;
  long bytes = 0;
  std::string line;
};

thread_local Progress progress;
thread_local std::string last_failure;
thread_local std::function<void(const std::string&)> display;

void show_line(const std::string& line) {
  if (display && std::exchange(progress.line, line) != line) display(line);
}

/// Until a server tells the size, the total is 0 or less, and the first number may only count the library's turns.
int note_progress(void* /*client*/, long bytes, long total) {
  constexpr double megabyte = 1e6;
  if (total <= 0) {
    show_line("asking the servers of DEBUGINFOD_URLS for debug information");
    return 0;
  }
  show_line(fmt::format("downloading debug information: {:.1f} of {:.1f} MB", static_cast<double>(bytes) / megabyte,
                        static_cast<double>(total) / megabyte));
  if (std::exchange(progress.bytes, bytes) != bytes && *progress.report) (*progress.report)();
  return 0;
}

/// The library has no call that looks only there.
std::string cache_folder() {
  if (const char* chosen = std::getenv("DEBUGINFOD_CACHE_PATH")) return chosen;
  const std::string home = environment_variable("HOME");
  if (std::string older = home + "/.debuginfod_client_cache"; file_exists(older)) return older;
  const std::string caches = environment_variable("XDG_CACHE_HOME");
  return (caches.empty() ? home + "/.cache" : caches) + "/debuginfod_client";
}

/// The library takes any HTTP error for "not found", and tells the server's answer only in its log.
std::string cause_of_failure(int status, const std::string& log) {
  const std::string mark = "returned error: ";
  for (const std::string& line : split(log, "\n")) {
    const size_t at = line.find(mark);
    if (at != std::string::npos && !contains(line, mark + "404")) return "HTTP status " + line.substr(at + mark.size());
  }
  return status == -ENOENT ? "" : std::strerror(-status);
}

}  // namespace

DownloadDisplay::DownloadDisplay(std::function<void(const std::string&)> show) {
  display = std::move(show);
}

DownloadDisplay::~DownloadDisplay() {
  display = nullptr;
}

bool has_debug_servers() {
  return !environment_variable("DEBUGINFOD_URLS").empty();
}

/// The client library brings in libcurl, which takes longer to load than most scripts take to translate.
std::string download_debug_file(const std::string& build_id, const std::function<void()>& on_progress) {
  if (build_id.empty() || !has_debug_servers()) return {};
  void* library = dlopen("libdebuginfod.so.1", RTLD_LAZY);
  last_failure = library ? "" : "libdebuginfod.so.1 is not installed";
  if (!library) return {};
  auto* begin = function_in<void*()>(library, "debuginfod_begin");
  auto* follow = function_in<void(void*, decltype(&note_progress))>(library, "debuginfod_set_progressfn");
  auto* find = function_in<int(void*, const char*, int, char**)>(library, "debuginfod_find_debuginfo");
  auto* end = function_in<void(void*)>(library, "debuginfod_end");
  auto* log_to = function_in<void(void*, int)>(library, "debuginfod_set_verbose_fd");
  void* client = begin && follow && find && end && log_to ? begin() : nullptr;
  if (!client) return {};
  progress = {&on_progress};
  follow(client, note_progress);
  char* found = nullptr;
  const FileDescriptor log(memfd_create("debuginfod", MFD_CLOEXEC));
  if (environment_variable("DEBUGINFOD_VERBOSE").empty()) log_to(client, log.get());
  const int status = find(client, build_id.c_str(), 0, &found);
  const FileDescriptor file(std::max(status, -1));
  if (!file) last_failure = cause_of_failure(status, try_read_file(path_of_descriptor(log.get())).value_or(""));
  // The library has noted that there is no such file, and would not ask again for ten minutes.
  if (!last_failure.empty()) unlink(fmt::format("{}/{}/debuginfo", cache_folder(), build_id).c_str());
  std::string path = file && found ? found : "";
  std::free(found);
  end(client);
  show_line("");
  progress = {};
  return path;
}

std::string debug_server_advice() {
  if (!has_debug_servers()) return ", or set DEBUGINFOD_URLS";
  if (last_failure.empty()) return "; the servers of DEBUGINFOD_URLS do not have it";
  return "; asking the servers of DEBUGINFOD_URLS failed: " + last_failure;
}

std::string cached_debug_file(const std::string& build_id) {
  const std::string path = fmt::format("{}/{}/debuginfo", cache_folder(), build_id);
  // An empty file records that no server had it.
  return try_read_file(path, 0).value_or("").empty() ? "" : path;
}

std::string cached_program(const std::string& build_id) {
  const std::string path = fmt::format("{}/{}/executable", cache_folder(), build_id);
  return try_read_file(path, 0).value_or("").empty() ? "" : real_path(path);
}

}  // namespace spile::target
