#include "probes/program_finder.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <set>

#include "base/shell_words.hpp"
#include "elf/dynamic_linking.hpp"
#include "elf/elf_records.hpp"
#include "elf/process_root.hpp"

namespace spile::probes {
namespace {

using target::root_of_process;

constexpr int max_interpreter_chain = 4;
constexpr size_t first_line_limit = 256;
constexpr std::string_view deleted_suffix = " (deleted)";

std::string start_of_file(const std::string& path) {
  const FileDescriptor file = is_regular_file(path) ? target::open_confined(path) : FileDescriptor();
  return file ? read_all(file.get(), first_line_limit).value_or("").substr(0, first_line_limit) : "";
}

/// Null unless it is an ELF file of an architecture that is known.
const target::Architecture* architecture_of_file(const std::string& path) {
  const std::string start = start_of_file(path);
  const std::optional<Elf64_Ehdr> header = start.starts_with(ELFMAG) ? target::file_header_of(start) : std::nullopt;
  const target::Architecture* own = header ? target::architecture_of_machine(header->e_machine) : nullptr;
  const bool is_narrow = header && header->e_ident[EI_CLASS] == ELFCLASS32;
  return own && is_narrow == (own->word_bytes == sizeof(uint32_t)) ? own : nullptr;
}

/// A search passes over the files of other architectures, which sit beside the rest on many systems.
bool runs_under(const std::string& path, const target::Architecture& kernel) {
  const target::Architecture* own = architecture_of_file(path);
  return own && own->kernel_machine == kernel.elf_machine;
}

std::string link_target(const std::string& path) {
  std::array<char, PATH_MAX> buffer{};
  return readlink(path.c_str(), buffer.data(), buffer.size() - 1) > 0 ? buffer.data() : "";
}

/// Turns a path that /proc shows into the process's own. False if the file is not to be found there.
bool make_own_path(std::string& path, const std::string& chroot) {
  const bool is_deleted = path.ends_with(deleted_suffix);
  const bool is_inside = path.starts_with(chroot + "/");
  if (is_deleted) path.resize(path.size() - deleted_suffix.size());
  if (is_inside) path.erase(0, chroot.size());
  return is_inside && !is_deleted;
}

/// The program that a "#!" line runs, looking through env; empty if the file has no such line.
std::string interpreter_of(const std::string& path) {
  const std::string start = start_of_file(path);
  if (!start.starts_with("#!")) return {};
  const std::vector<std::string> words = split(start.substr(2, start.find('\n') - 2), " \t\r");
  if (words.empty()) return {};
  for (size_t i = 1; base_name(words[0]) == "env" && i < words.size(); i++) {
    if (!words[i].starts_with('-') && !contains(words[i], "=")) return words[i];
  }
  return words[0];
}

void add_once(std::vector<ProgramPath>& paths, ProgramPath path) {
  if (std::none_of(paths.begin(), paths.end(), [&](const ProgramPath& known) { return known.here == path.here; }))
    paths.push_back(std::move(path));
}

/// A pattern with no slash is for the file's own name: "*jvm*" must not match all that is under /usr/lib/jvm.
bool library_matches(const std::string& pattern, const std::string& path) {
  return contains(pattern, "/") ? debuginfo::source_file_matches(pattern, path.c_str())
                                : glob_match(pattern, base_name(path));
}

/// What matches in the folders of a program's own libraries, or one level below, as Java's server/libjvm.so does.
std::vector<std::string> private_libraries(const std::vector<std::pair<std::string, ProgramPath>>& known,
                                           const std::string& root, const std::string& pattern,
                                           const target::Architecture& architecture) {
  std::set<std::string> folders;
  for (const auto& [name, library] : known) {
    if (library.root == root) folders.insert(directory_name(target::real_path_under(root, root + library.there)));
  }
  for (const std::string& shared : target::library_directories(root, architecture))
    folders.erase(target::real_path_under(root, shared));
  std::vector<std::string> found;
  for (const std::string& folder : folders) {
    for (const char* step : {"/", "/*/"}) {
      for (const std::string& path : expand_glob(fmt::format("{}{}{}", folder, step, pattern))) {
        if (contains(base_name(path), ".so") && architecture_of_file(path) == &architecture) found.push_back(path);
      }
    }
  }
  return found;
}

}  // namespace

std::vector<Mapping> mappings_of(int64_t pid) {
  std::vector<Mapping> mappings;
  const std::string chroot = target::chroot_of_process(pid);
  for (const std::string& line : split(try_read_file(fmt::format("/proc/{}/maps", pid)).value_or(""), "\n")) {
    const std::vector<std::string> fields = split(line, " -");
    const std::vector<std::string> words = split(line, " ");
    if (!contains(line, "/") || words.size() < 3) continue;
    const auto hexadecimal = [](const std::string& text) {
      return static_cast<uint64_t>(parse_integer("0x" + text).value_or(0));
    };
    Mapping mapping{hexadecimal(fields[0]), hexadecimal(fields[1]), hexadecimal(words[2]), contains(words[1], "x"),
                    line.substr(line.find('/'))};
    if (const std::string shown = mapping.path; !make_own_path(mapping.path, chroot)) {
      const std::string program = fmt::format("/proc/{}/exe", pid);
      mapping.link = link_target(program) == shown
                         ? program
                         : fmt::format("/proc/{}/map_files/{:x}-{:x}", pid, mapping.start, mapping.end);
    }
    mappings.push_back(std::move(mapping));
  }
  return mappings;
}

/// Containers of one image share its files, and a file must get each probe once. Through an overlay, the device and the
/// top of the inode number are not the file's own.
ProgramPath ProgramFinder::first_path_to(ProgramPath path) const {
  struct stat file {};
  if (!settings_.members || stat(path.here.c_str(), &file) != 0) return path;
  const std::string key = fmt::format("{} {} {}.{}", static_cast<uint32_t>(file.st_ino), file.st_size,
                                      file.st_ctim.tv_sec, file.st_ctim.tv_nsec);
  return first_paths_.try_emplace(key, std::move(path)).first->second;
}

ProgramPath ProgramFinder::path_under(const std::string& given_root, const std::string& path) const {
  // Of the processes that share a root, one stands for all.
  const auto known = std::ranges::find_if(roots(), [&](const std::string& root) {
    return root == given_root || (settings_.members && target::is_same_root(root, given_root));
  });
  const std::string& root = known == roots().end() ? given_root : *known;
  const std::string here = target::real_path_under(root, root + path);
  if (!here.starts_with(root) && target::is_layer(root)) return first_path_to({root, here, here});
  // The runtime looks under the target's roots by itself, but knows no other process's.
  const bool is_known_root = root == settings_.sysroot || known != roots().end();
  return first_path_to({root, here, is_known_root ? here.substr(root.size()) : here});
}

std::optional<std::string> ProgramFinder::given_variable(const char* name) const {
  const auto given = settings_.variables.find(name);
  return given == settings_.variables.end() ? std::nullopt : std::optional(given->second);
}

std::vector<int> ProgramFinder::target_processes() const {
  return settings_.members.value_or(settings_.pid == 0 ? std::vector<int>() : std::vector{settings_.pid});
}

const std::vector<std::string>& ProgramFinder::roots() const {
  if (!roots_.empty()) return roots_;
  for (const int pid : target_processes()) {
    // One that has ended has no root.
    if (!file_exists(fmt::format("/proc/{}/root/", pid))) continue;
    const std::string own = root_of_process(pid);
    const std::string& root = own.empty() ? settings_.sysroot : own;
    if (std::ranges::none_of(roots_, [&](const std::string& known) { return target::is_same_root(known, root); }))
      roots_.push_back(root);
  }
  if (roots_.empty()) roots_.push_back(settings_.sysroot);
  return roots_;
}

std::optional<ProgramPath> ProgramFinder::find_file(const std::string& root, const std::string& name) const {
  std::vector<std::string> paths;
  if (contains(name, "/")) {
    paths.push_back(name);
  } else {
    for (const std::string& folder : split(given_variable("PATH").value_or(environment_variable("PATH")), ":"))
      paths.push_back(fmt::format("{}/{}", folder, name));
  }
  for (const std::string& path : paths) {
    ProgramPath found = path_under(root, path.starts_with('/') ? path : real_path(".") + "/" + path);
    if (is_regular_file(found.here) && (contains(name, "/") || access(found.here.c_str(), X_OK) == 0)) return found;
  }
  return std::nullopt;
}

ProgramPath ProgramFinder::interpreter_or_self(ProgramPath path) const {
  for (int step = 0; step < max_interpreter_chain; step++) {
    const std::string interpreter = interpreter_of(path.here);
    if (interpreter.empty()) break;
    std::optional<ProgramPath> found = find_file(path.root, interpreter);
    if (!found) {
      throw Error("no-such-program", fmt::format("cannot find '{}', the interpreter of '{}'", interpreter, path.here),
                  "install it");
    }
    path = std::move(*found);
  }
  return path;
}

std::vector<ProgramPath> ProgramFinder::find_by_pattern(const std::string& root, const std::string& given) const {
  std::vector<ProgramPath> paths;
  if (has_wildcard(given)) {
    const std::string pattern =
        target::is_layer(root) && !given.starts_with('/') ? real_path(".") + "/" + given : given;
    const std::string top = target::is_layer(root) && expand_glob(root + pattern).empty() ? "" : root;
    for (const std::string& match : expand_glob(top + pattern)) {
      ProgramPath path = path_under(root, match.substr(top.size()));
      if (runs_under(path.here, *settings_.architecture)) add_once(paths, std::move(path));
    }
  }
  for (const std::string& folder : contains(given, ".so") && !contains(given, "/")
                                       ? target::library_directories(root, *settings_.architecture)
                                       : std::vector<std::string>()) {
    ProgramPath path = path_under(root, fmt::format("{}/{}", folder.substr(root.size()), given));
    if (paths.empty() && architecture_of_file(path.here) == settings_.architecture) paths.push_back(std::move(path));
  }
  // Ruby's and libvirt's tapsets name a link that only their development packages have.
  for (const std::string& match : paths.empty() && given.ends_with(".so") && given.starts_with('/')
                                      ? expand_glob(root + given + ".[0-9]*")
                                      : std::vector<std::string>()) {
    add_once(paths, path_under(root, match.substr(root.size())));
  }
  return paths;
}

std::vector<ProgramPath> ProgramFinder::find_programs(const std::string& given) const {
  std::vector<ProgramPath> paths;
  for (const std::string& root : roots()) {
    if (const std::optional<ProgramPath> found = find_file(root, given)) add_once(paths, interpreter_or_self(*found));
  }
  // The target's children may start the new file, so both are probed.
  const std::vector<ProgramPath> running = replaced_files(paths.empty() ? given : paths[0].there);
  paths.insert(paths.begin(), running.begin(), running.end());
  if (paths.empty() && is_build_id(given)) return find_by_build_id(given, target_processes(), {});
  if (!paths.empty()) return paths;
  // Some packages' tapsets have paths such as "${prefix}/lib/...".
  const size_t start = given.find("${");
  if (const size_t end = given.find('}', start); end != std::string::npos) {
    const std::string name = given.substr(start + 2, end - start - 2);
    const std::string value = given_variable(name.c_str()).value_or(environment_variable(name.c_str()));
    if (!contains(value, "${")) return find_programs(given.substr(0, start) + value + given.substr(end + 1));
  }
  for (const std::string& root : roots()) {
    for (ProgramPath& path : find_by_pattern(root, given)) add_once(paths, std::move(path));
  }
  if (paths.empty() && !target::process_root_in(roots().front() + "/").empty()) {
    throw Error("no-such-program",
                fmt::format("cannot find the program '{}' in the target's root, {}", given, roots().front()),
                "give the path that it has inside the container, or its build ID");
  }
  if (!paths.empty()) return paths;
  throw Error("no-such-program",
              fmt::format("cannot find the program '{}'{}", given, contains(given, "/") ? "" : " in $PATH"),
              contains(given, "/") ? "check the path" : "give its path; ./ names one in this folder");
}

std::vector<ProgramPath> ProgramFinder::find_in_any_root(const std::string& given) const {
  try {
    return find_programs(given);
  } catch (const Error&) {
    if (const std::optional<ProgramPath> own = find_file(settings_.sysroot, given)) return {*own};
    throw;
  }
}

ProgramPath ProgramFinder::file_of(int64_t pid, const Mapping& mapping) const {
  if (!mapping.link.empty()) return first_path_to({root_of_process(pid), mapping.link, mapping.link});
  return path_under(root_of_process(pid), mapping.path);
}

std::vector<ProgramPath> ProgramFinder::replaced_files(const std::string& path) const {
  std::vector<ProgramPath> files;
  for (const int pid : target_processes()) {
    for (const Mapping& mapping : mappings_of(pid)) {
      if (!mapping.is_executable || mapping.link.empty() || mapping.path != path) continue;
      add_once(files, file_of(pid, mapping));
      break;
    }
  }
  return files;
}

ProgramPath ProgramFinder::program_of_process(int64_t pid) const {
  const std::string link = fmt::format("/proc/{}/exe", pid);
  std::string path = link_target(link);
  if (path.empty()) {
    throw Error("no-such-process", fmt::format("cannot find the program of process {}", pid),
                "check that it is running, that it is not a kernel thread, and that you may inspect it");
  }
  // The link still leads to a program that has been replaced or removed.
  if (!make_own_path(path, target::chroot_of_process(pid))) return first_path_to({root_of_process(pid), link, link});
  return path_under(root_of_process(pid), path);
}

ProgramPath ProgramFinder::target_program() const {
  if (settings_.pid != 0) return program_of_process(settings_.pid);
  if (settings_.members) {
    std::vector<ProgramPath> programs;
    for (const int pid : *settings_.members) {
      if (!link_target(fmt::format("/proc/{}/exe", pid)).empty()) add_once(programs, program_of_process(pid));
    }
    if (programs.size() == 1) return programs.front();
    throw Error("no-target", fmt::format("a bare 'process' needs one program, and the cgroup runs {}", programs.size()),
                "write process(\"PATH\")");
  }
  const std::optional<std::vector<std::string>> words =
      settings_.command ? split_command(*settings_.command) : std::nullopt;
  if (words && !words->empty()) return find_programs(words->front()).front();
  throw Error("no-target",
              settings_.command ? "a bare 'process' cannot tell which program this -c command runs"
                                : "a bare 'process' needs a target",
              settings_.command ? "write process(\"PATH\")" : "use -c or -x, or write process(\"PATH\")");
}

std::vector<ProgramPath> ProgramFinder::find_libraries(const Program& program, int64_t pid,
                                                       const std::string& given) const {
  const std::vector<int> processes = pid == 0 ? target_processes() : std::vector{static_cast<int>(pid)};
  // Each library's name as it was asked for, and its file.
  std::vector<std::pair<std::string, ProgramPath>> known;
  // Containers that share the program may each have their own libraries.
  for (const std::string& root : settings_.members&& pid == 0 ? roots() : std::vector{program.path().root}) {
    const bool is_own = root == program.path().root;
    if (!is_own && path_under(root, program.path().there).here != program.path().here) continue;
    std::optional<target::ElfFile> shared;
    if (!is_own) shared.emplace(root + program.path().there);
    for (const std::string& library :
         target::needed_libraries(shared ? *shared : program.file(), root, given_variable("LD_LIBRARY_PATH")))
      known.emplace_back(library, path_under(root, library.starts_with(root) ? library.substr(root.size()) : library));
  }
  if (is_build_id(given)) {
    std::vector<ProgramPath> needed;
    for (const auto& [name, path] : known) needed.push_back(path);
    return find_by_build_id(given, processes, std::move(needed));
  }
  std::vector<ProgramPath> found;
  for (const int process : processes) {
    for (const Mapping& mapping : mappings_of(process)) {
      if (!mapping.is_executable) continue;
      ProgramPath file = file_of(process, mapping);
      // A cgroup's other programs are no libraries.
      if (file.here == program.path().here ||
          (pid == 0 && is_same_file(file.here, fmt::format("/proc/{}/exe", process))))
        continue;
      if (mapping.link.empty()) {
        known.emplace_back(file.root + mapping.path, file);
      } else if (library_matches(given, mapping.path) || library_matches(given + ".*", mapping.path)) {
        add_once(found, std::move(file));
      }
    }
  }
  std::set<std::string> names;
  for (const auto& [library, path] : known) {
    names.insert(base_name(library));
    if (library_matches(given, library) || library_matches(given, path.there)) add_once(found, path);
  }
  if (!found.empty()) return found;
  // It may be one that the program loads with dlopen.
  if (!program.architecture().has_kernels() && !contains(given, "/")) {
    const std::string& root = program.path().root;
    for (const std::string& folder : target::library_directories(root, program.architecture())) {
      const ProgramPath path = path_under(root, fmt::format("{}/{}", folder.substr(root.size()), given));
      if (architecture_of_file(path.here) == &program.architecture()) return {path};
    }
  }
  try {
    return find_programs(given);
  } catch (const Error&) {
    const std::string& root = program.path().root;
    for (const std::string& path : private_libraries(known, root, given, program.architecture()))
      add_once(found, path_under(root, path.substr(root.size())));
    if (!found.empty()) return found;
    throw Error("unknown-library", fmt::format("{} needs no library that matches '{}'", program.description(), given),
                names.empty() ? "it needs none; give the path of one that it loads by itself"
                              : fmt::format("it needs {}; give the path of one that it loads by itself",
                                            join({names.begin(), names.end()}, ", ")));
  }
}

}  // namespace spile::probes
