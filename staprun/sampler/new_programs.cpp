#include "staprun/sampler/new_programs.hpp"

#include <alloca.h>
#include <fcntl.h>
#include <spawn.h>

#include <charconv>
#include <climits>
#include <cstdarg>

#include "staprun/sampler/borrowed_signal.hpp"
#include "staprun/sampler/life_cycle.hpp"
#include "staprun/sampler/loadable.hpp"
#include "staprun/sampler/reports.hpp"

namespace spile::sampler {
namespace {

using Strings = char* const*;
using Path = std::array<char, PATH_MAX>;
using Spawn = int(pid_t*, const char*, const posix_spawn_file_actions_t*, const posix_spawnattr_t*, Strings, Strings);

Hidden<int(const char*, Strings, Strings)> real_execve("execve");
Hidden<int(const char*, Strings, Strings)> real_execvpe("execvpe");
Hidden<int(int, Strings, Strings)> real_fexecve("fexecve");
Hidden<Spawn> real_posix_spawn("posix_spawn");
Hidden<Spawn> real_posix_spawnp("posix_spawnp");
Hidden<int(const char*)> real_system("system");
Hidden<FILE*(const char*, const char*)> real_popen("popen");

constexpr std::string_view preload_prefix = "LD_PRELOAD=";
constexpr const char* shell = "/bin/sh";

const char* own_library = "";

/// The place of LD_PRELOAD, or of the null at the end.
size_t find_preload(Strings environment) {
  size_t index = 0;
  while (environment[index] && std::strncmp(environment[index], preload_prefix.data(), preload_prefix.size()) != 0) {
    index++;
  }
  return index;
}

/// Takes this library out of "LD_PRELOAD=...". Returns whether any other is left.
bool remove_own_library(char* entry) {
  char* const list = entry + preload_prefix.size();
  for (char* item = list; *item != '\0'; item += std::strspn(item, ": ")) {
    const size_t length = std::strcspn(item, ": ");
    if (std::string_view(item, length) != own_library) {
      item += length;
      continue;
    }
    const char* rest = item + length;
    if (item != list) item--;
    std::memmove(item, rest, std::strlen(rest) + 1);
  }
  return *list != '\0';
}

/// Returns what `start` does, given the environment less this library.
template <typename Start>
int start_without_library(Strings environment, const Start& start) {
  const size_t place = environment ? find_preload(environment) : 0;
  if (!environment || !environment[place]) return start(environment);
  size_t count = place;
  while (environment[count]) count++;
  auto** copy = static_cast<char**>(alloca((count + 1) * sizeof(char*)));
  std::copy_n(environment, count + 1, copy);
  const size_t size = std::strlen(environment[place]) + 1;
  copy[place] = static_cast<char*>(std::memcpy(alloca(size), environment[place], size));
  if (!remove_own_library(copy[place])) std::copy(copy + place + 1, copy + count + 1, copy + place);
  return start(copy);
}

Obstacle obstacle_for(const char* path) {
  if (mode == Mode::confined) return {"it inherits a restriction of its system calls, as by seccomp", true};
  // Like the new program, access() goes by the real user, without the capabilities that exec takes away.
  if (access(own_library, R_OK) != 0) return {"it cannot read the sampler's library", true};
  return find_obstacle(path);
}

/// A shell tries each folder of PATH in turn, and that is no news.
bool is_doomed(const char* path) {
  return mode != Mode::confined && access(path, F_OK) != 0 && (errno == ENOENT || errno == EFAULT);
}

/// `start` takes an environment, and returns only if it fails.
template <typename Start>
int replace_program(const char* path, Strings environment, const Start& start) {
  ensure_started();
  const TrueMask mask;
  if (is_doomed(path)) return start(environment);
  const Obstacle obstacle = obstacle_for(path);
  const pid_t process = mode == Mode::confined ? own_process : getpid();
  report_news(Report::Kind::exec, process, path, obstacle.reason ? obstacle.reason : "");
  const int result = obstacle.forbids_preloading ? start_without_library(environment, start) : start(environment);
  report_news(Report::Kind::failed_exec, process, path);
  return result;
}

/// `start` takes a place for the child's ID and an environment, and returns 0 or an error.
template <typename Start>
int spawn_program(pid_t* result, const char* path, Strings environment, const Start& start) {
  ensure_started();
  const TrueMask mask;
  const Obstacle obstacle = obstacle_for(path);
  pid_t child = 0;
  const auto start_with = [&](Strings chosen) { return start(&child, chosen); };
  const int error =
      obstacle.forbids_preloading ? start_without_library(environment, start_with) : start_with(environment);
  if (error != 0) return error;
  report_news(Report::Kind::spawn, child, path, obstacle.reason ? obstacle.reason : "");
  if (result) *result = child;
  return 0;
}

/// The file that a search of PATH will find, or else `name`.
const char* search_path(const char* name, Path& found) {
  if (mode == Mode::confined || std::strchr(name, '/')) return name;
  const char* folders = getenv("PATH");
  for (const char* folder = folders ? folders : "/bin:/usr/bin";; folder++) {
    const size_t length = std::strcspn(folder, ":");
    set_text(found, length != 0 ? std::string_view(folder, length) : ".");
    append_text(found, "/");
    append_text(found, name);
    if (access(found.data(), X_OK) == 0) return found.data();
    folder += length;
    if (*folder == '\0') return name;
  }
}

/// A path to `name` in the open folder, or with no name to the open file.
const char* path_at(int descriptor, const char* name, Path& path) {
  if (*name == '/' || descriptor == AT_FDCWD) return name;
  std::array<char, 16> number{};
  std::to_chars(number.begin(), number.end() - 1, descriptor);
  set_text(path, "/proc/self/fd/");
  append_text(path, number.data());
  append_text(path, *name != '\0' ? "/" : "");
  append_text(path, name);
  return path.data();
}

int search_and_execute(const char* name, Strings arguments, Strings environment) {
  Path found;
  return replace_program(search_path(name, found), environment,
                         [&](Strings chosen) { return real_execvpe.get()(name, arguments, chosen); });
}

/// Gathers the arguments of execl() and its kin.
int execute_list(int (*run)(const char*, Strings, Strings), const char* path, const char* first, va_list rest,
                 bool has_environment) {
  va_list counted;
  va_copy(counted, rest);
  size_t count = 0;
  for (const char* argument = first; argument; argument = va_arg(counted, const char*)) count++;
  va_end(counted);
  auto** arguments = static_cast<char**>(alloca((count + 1) * sizeof(char*)));
  arguments[0] = const_cast<char*>(first);
  for (size_t i = 1; i <= count; i++) arguments[i] = va_arg(rest, char*);
  return run(path, arguments, has_environment ? va_arg(rest, Strings) : environ);
}

/// system() and popen() take no environment, so the process's own must change. What forbids the library stays so.
void prepare_for_shell() {
  ensure_started();
  const SavedErrno saved;
  const Obstacle obstacle = obstacle_for(shell);
  if (obstacle.reason) report_news(Report::Kind::spawn, own_process, shell, obstacle.reason);
  char* entry = environ ? environ[find_preload(environ)] : nullptr;
  if (obstacle.forbids_preloading && entry && std::strstr(entry, own_library)) remove_own_library(entry);
}

}  // namespace

void prepare_for_new_programs() {
  real_execve.get();
  real_execvpe.get();
  real_fexecve.get();
  Dl_info found{};
  if (dladdr(&own_library, &found) != 0) own_library = found.dli_fname;
}

int execute(const char* path, Strings arguments, Strings environment) {
  return replace_program(path, environment, [&](Strings chosen) { return real_execve.get()(path, arguments, chosen); });
}

SPILE_WRAPPER int execve(const char* path, Strings arguments, Strings environment) noexcept {
  return execute(path, arguments, environment);
}

SPILE_WRAPPER int execv(const char* path, Strings arguments) noexcept {
  return execute(path, arguments, environ);
}

SPILE_WRAPPER int execvpe(const char* name, Strings arguments, Strings environment) noexcept {
  return search_and_execute(name, arguments, environment);
}

SPILE_WRAPPER int execvp(const char* name, Strings arguments) noexcept {
  return search_and_execute(name, arguments, environ);
}

SPILE_WRAPPER int execl(const char* path, const char* first, ...) noexcept {
  va_list rest;
  va_start(rest, first);
  const int result = execute_list(execute, path, first, rest, false);
  va_end(rest);
  return result;
}

SPILE_WRAPPER int execle(const char* path, const char* first, ...) noexcept {
  va_list rest;
  va_start(rest, first);
  const int result = execute_list(execute, path, first, rest, true);
  va_end(rest);
  return result;
}

SPILE_WRAPPER int execlp(const char* name, const char* first, ...) noexcept {
  va_list rest;
  va_start(rest, first);
  const int result = execute_list(search_and_execute, name, first, rest, false);
  va_end(rest);
  return result;
}

SPILE_WRAPPER int fexecve(int file, Strings arguments, Strings environment) noexcept {
  Path path;
  return replace_program(path_at(file, "", path), environment,
                         [&](Strings chosen) { return real_fexecve.get()(file, arguments, chosen); });
}

SPILE_WRAPPER int execveat(int folder, const char* name, Strings arguments, Strings environment, int flags) noexcept {
  Path path;
  return replace_program(path_at(folder, name, path), environment, [&](Strings chosen) {
    return static_cast<int>(call_kernel(SYS_execveat, folder, name, arguments, chosen, flags));
  });
}

SPILE_WRAPPER int posix_spawn(pid_t* result, const char* path, const posix_spawn_file_actions_t* actions,
                              const posix_spawnattr_t* attributes, Strings arguments, Strings environment) {
  return spawn_program(result, path, environment, [&](pid_t* child, Strings chosen) {
    return real_posix_spawn.get()(child, path, actions, attributes, arguments, chosen);
  });
}

SPILE_WRAPPER int posix_spawnp(pid_t* result, const char* name, const posix_spawn_file_actions_t* actions,
                               const posix_spawnattr_t* attributes, Strings arguments, Strings environment) {
  Path found;
  return spawn_program(result, search_path(name, found), environment, [&](pid_t* child, Strings chosen) {
    return real_posix_spawnp.get()(child, name, actions, attributes, arguments, chosen);
  });
}

SPILE_WRAPPER int system(const char* command) {
  prepare_for_shell();
  const TrueMask mask;
  return real_system.get()(command);
}

SPILE_WRAPPER FILE* popen(const char* command, const char* direction) {
  prepare_for_shell();
  const TrueMask mask;
  return real_popen.get()(command, direction);
}

}  // namespace spile::sampler
