#include "probes/program_finder.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <set>

#include "base/shell_words.hpp"
#include "elf/dynamic_linking.hpp"

namespace spile::probes {
namespace {

constexpr int max_interpreter_chain = 4;
constexpr size_t first_line_limit = 256;
constexpr std::string_view deleted_suffix = " (deleted)";

std::string start_of_file(const std::string& path) {
  return is_regular_file(path) ? try_read_file(path, first_line_limit).value_or("").substr(0, first_line_limit) : "";
}

/// A search passes over 32-bit files, which sit beside the others on many systems and cannot be probed.
bool is_64_bit_elf_file(const std::string& path) {
  return start_of_file(path).starts_with("\177ELF\2");
}

std::string link_target(const std::string& path) {
  std::array<char, PATH_MAX> buffer{};
  return readlink(path.c_str(), buffer.data(), buffer.size() - 1) > 0 ? buffer.data() : "";
}

/// "" if the process sees the same files as this one does.
std::string root_of_process(int64_t pid) {
  const std::string folder = fmt::format("/proc/{}", pid);
  const std::string its_mounts = link_target(folder + "/ns/mnt");
  return its_mounts.empty() || its_mounts == link_target("/proc/self/ns/mnt") ? "" : folder + "/root";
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
std::vector<std::string> private_libraries(const std::vector<std::string>& known, const std::string& root,
                                           const std::string& pattern) {
  std::set<std::string> folders;
  for (const std::string& library : known) folders.insert(target::real_path_under(root, directory_name(library)));
  for (const std::string& shared : target::library_directories(root)) folders.erase(target::real_path_under(root, shared));
  std::vector<std::string> found;
  for (const std::string& folder : folders) {
    for (const char* step : {"/", "/*/"}) {
      for (const std::string& path : expand_glob(fmt::format("{}{}{}", folder, step, pattern))) {
        if (contains(base_name(path), ".so") && is_64_bit_elf_file(path)) found.push_back(path);
      }
    }
  }
  return found;
}

}  // namespace

std::vector<Mapping> mappings_of(int64_t pid) {
  std::vector<Mapping> mappings;
  for (const std::string& line : split(try_read_file(fmt::format("/proc/{}/maps", pid)).value_or(""), "\n")) {
    const std::vector<std::string> fields = split(line, " -");
    const std::vector<std::string> words = split(line, " ");
    if (!contains(line, "/") || words.size() < 3) continue;
    const auto hexadecimal = [](const std::string& text) {
      return static_cast<uint64_t>(parse_integer("0x" + text).value_or(0));
    };
    Mapping mapping{hexadecimal(fields[0]), hexadecimal(fields[1]), hexadecimal(words[2]), contains(words[1], "x"),
                    line.substr(line.find('/'))};
    if (mapping.path.ends_with(deleted_suffix)) {
      const std::string program = fmt::format("/proc/{}/exe", pid);
      mapping.link = link_target(program) == mapping.path
                         ? program
                         : fmt::format("/proc/{}/map_files/{:x}-{:x}", pid, mapping.start, mapping.end);
      mapping.path.resize(mapping.path.size() - deleted_suffix.size());
    }
    mappings.push_back(std::move(mapping));
  }
  return mappings;
}

ProgramPath ProgramFinder::path_under(const std::string& root, const std::string& path) const {
  const std::string here = target::real_path_under(root, root + path);
  // The runtime looks under the target's root by itself, but knows no other process's.
  const bool is_known_root = root == settings_.sysroot || root == roots().front();
  return {root, here, is_known_root ? here.substr(root.size()) : here};
}

std::optional<std::string> ProgramFinder::given_variable(const char* name) const {
  const auto given = settings_.variables.find(name);
  return given == settings_.variables.end() ? std::nullopt : std::optional(given->second);
}

std::vector<std::string> ProgramFinder::roots() const {
  const std::string targets_root = settings_.pid == 0 ? "" : root_of_process(settings_.pid);
  if (targets_root.empty()) return {settings_.sysroot};
  return {targets_root, settings_.sysroot};
}

std::optional<ProgramPath> ProgramFinder::find_file(const std::string& name) const {
  for (const std::string& root : roots()) {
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
  }
  return std::nullopt;
}

ProgramPath ProgramFinder::interpreter_or_self(ProgramPath path) const {
  for (int step = 0; step < max_interpreter_chain; step++) {
    const std::string interpreter = interpreter_of(path.here);
    if (interpreter.empty()) break;
    std::optional<ProgramPath> found = find_file(interpreter);
    if (!found) {
      throw Error("no-such-program", fmt::format("cannot find '{}', the interpreter of '{}'", interpreter, path.here),
                  "install it");
    }
    path = std::move(*found);
  }
  return path;
}

std::vector<ProgramPath> ProgramFinder::find_programs(const std::string& given) const {
  std::vector<ProgramPath> paths;
  const std::optional<ProgramPath> found = find_file(given);
  if (found) paths.push_back(interpreter_or_self(*found));
  // The target's children may start the new file, so both are probed.
  if (std::optional<ProgramPath> running = replaced_file(found ? paths[0].there : given))
    paths.insert(paths.begin(), std::move(*running));
  if (!paths.empty()) return paths;
  // Some packages' tapsets have paths such as "${prefix}/lib/...".
  const size_t start = given.find("${");
  if (const size_t end = given.find('}', start); end != std::string::npos) {
    const std::string name = given.substr(start + 2, end - start - 2);
    const std::string value = given_variable(name.c_str()).value_or(environment_variable(name.c_str()));
    if (!contains(value, "${")) return find_programs(given.substr(0, start) + value + given.substr(end + 1));
  }
  const std::string root = roots().front();
  if (has_wildcard(given)) {
    for (const std::string& match : expand_glob(root + given)) {
      ProgramPath path = path_under(root, match.substr(root.size()));
      if (is_64_bit_elf_file(path.here)) add_once(paths, std::move(path));
    }
  }
  for (const std::string& folder : contains(given, ".so") && !contains(given, "/") ? target::library_directories(root)
                                                                                   : std::vector<std::string>()) {
    ProgramPath path = path_under(root, fmt::format("{}/{}", folder.substr(root.size()), given));
    if (paths.empty() && is_64_bit_elf_file(path.here)) paths.push_back(std::move(path));
  }
  // Ruby's and libvirt's tapsets name a link that only their development packages have.
  for (const std::string& match : paths.empty() && given.ends_with(".so") && given.starts_with('/')
                                      ? expand_glob(root + given + ".[0-9]*")
                                      : std::vector<std::string>()) {
    add_once(paths, path_under(root, match.substr(root.size())));
  }
  if (!paths.empty()) return paths;
  throw Error("no-such-program",
              fmt::format("cannot find the program '{}'{}", given, contains(given, "/") ? "" : " in $PATH"),
              contains(given, "/") ? "check the path" : "give its path; ./ names one in this folder");
}

ProgramPath ProgramFinder::file_of(int64_t pid, const Mapping& mapping) const {
  if (!mapping.link.empty()) return {root_of_process(pid), mapping.link, mapping.link};
  return path_under(root_of_process(pid), mapping.path);
}

std::optional<ProgramPath> ProgramFinder::replaced_file(const std::string& path) const {
  for (const Mapping& mapping : settings_.pid == 0 ? std::vector<Mapping>() : mappings_of(settings_.pid)) {
    if (mapping.is_executable && !mapping.link.empty() && mapping.path == path) return file_of(settings_.pid, mapping);
  }
  return std::nullopt;
}

ProgramPath ProgramFinder::program_of_process(int64_t pid) const {
  const std::string link = fmt::format("/proc/{}/exe", pid);
  const std::string path = link_target(link);
  if (path.empty()) {
    throw Error("no-such-process", fmt::format("cannot find the program of process {}", pid),
                "check that it is running, that it is not a kernel thread, and that you may inspect it");
  }
  // The link still leads to a program that has been replaced or removed.
  if (path.ends_with(deleted_suffix)) return {root_of_process(pid), link, link};
  return path_under(root_of_process(pid), path);
}

ProgramPath ProgramFinder::target_program() const {
  if (settings_.pid != 0) return program_of_process(settings_.pid);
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
  const std::string& root = program.path().root;
  std::vector<std::string> known = target::needed_libraries(program.file(), root, given_variable("LD_LIBRARY_PATH"));
  std::vector<ProgramPath> found;
  for (const Mapping& mapping : pid == 0 ? std::vector<Mapping>() : mappings_of(pid)) {
    if (!mapping.is_executable || file_of(pid, mapping).here == program.path().here) continue;
    if (mapping.link.empty()) {
      known.push_back(root + mapping.path);
    } else if (library_matches(given, mapping.path) || library_matches(given + ".*", mapping.path)) {
      found.push_back(file_of(pid, mapping));
    }
  }
  std::set<std::string> names;
  for (const std::string& library : known) {
    ProgramPath path = path_under(root, library.starts_with(root) ? library.substr(root.size()) : library);
    names.insert(base_name(library));
    if (library_matches(given, library) || library_matches(given, path.there)) add_once(found, std::move(path));
  }
  if (!found.empty()) return found;
  // It may be one that the program loads with dlopen.
  try {
    return find_programs(given);
  } catch (const Error&) {
    for (const std::string& path : private_libraries(known, root, given))
      add_once(found, path_under(root, path.substr(root.size())));
    if (!found.empty()) return found;
    throw Error("unknown-library", fmt::format("{} needs no library that matches '{}'", program.description(), given),
                names.empty() ? "it needs none; give the path of one that it loads by itself"
                              : fmt::format("it needs {}; give the path of one that it loads by itself",
                                            join({names.begin(), names.end()}, ", ")));
  }
}

}  // namespace spile::probes
