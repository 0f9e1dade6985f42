#include "elf/debug_file.hpp"

#include <elfutils/libdw.h>
#include <fmt/core.h>
#include <zlib.h>

#include <cstdlib>
#include <map>

#include "base/text.hpp"
#include "elf/debuginfod.hpp"
#include "elf/dynamic_linking.hpp"
#include "elf/flat_table.hpp"
#include "elf/process_root.hpp"

namespace spile::target {
namespace {

constexpr const char* path_variable = "SYSTEMTAP_DEBUGINFO_PATH";

std::unique_ptr<ElfFile> open_if_matching(const std::string& path, const std::string& build_id) {
  if (process_root_in(path).empty() ? !file_exists(path) : !open_confined(path)) return nullptr;
  auto file = std::make_unique<ElfFile>(path);
  return file->has_dwarf() && file->build_id() == build_id ? std::move(file) : nullptr;
}

uint32_t crc_of(std::string_view bytes) {
  return crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

}  // namespace

std::vector<std::string> debug_directories(const std::string& root) {
  const char* chosen = std::getenv(path_variable);
  if (process_root_in(root + "/").empty()) return chosen ? split(chosen, ":") : std::vector{root + "/usr/lib/debug"};
  // A container's programs may have their debug files outside it.
  std::vector<std::string> directories = debug_directories("");
  directories.insert(directories.begin(), root + "/usr/lib/debug");
  return directories;
}

std::unique_ptr<ElfFile> find_debug_file(const std::string& build_id, std::vector<std::string> candidates,
                                         const std::string& root, const DebugFetcher& fetch) {
  for (const std::string& directory : debug_directories(root)) {
    if (build_id.size() <= 2) break;
    candidates.push_back(fmt::format("{}/.build-id/{}/{}.debug", directory, build_id.substr(0, 2), build_id.substr(2)));
  }
  for (const std::string& path : candidates) {
    if (std::unique_ptr<ElfFile> file = open_if_matching(path, build_id)) return file;
  }
  if (build_id.empty() || !has_debug_servers()) return nullptr;
  return open_if_matching(fetch ? fetch(build_id) : download_debug_file(build_id), build_id);
}

std::unique_ptr<ElfFile> find_debug_file(const ElfFile& program, const std::string& given_root,
                                         const DebugFetcher& fetch) {
  const std::string root = given_root.empty() ? process_root_in(program.path()) : given_root;
  const std::string_view link = program.contents(".gnu_debuglink");
  const std::string name(text_at(link, 0));
  const std::string folder = directory_name(program.path());
  const std::string folder_in_root = folder.starts_with(root) ? folder.substr(root.size()) : folder;
  std::vector<std::string> candidates;
  // A container's file must not steer the search through this machine's folders.
  if (!name.empty() && (process_root_in(program.path()).empty() || !contains(name, "/"))) {
    candidates = {folder + "/" + name, folder + "/.debug/" + name};
    for (const std::string& directory : debug_directories(root)) {
      candidates.push_back(fmt::format("{}/{}/{}", directory, folder_in_root, name));
      candidates.push_back(fmt::format("{}/{}", directory, name));
    }
  }
  const std::string build_id = program.build_id();
  std::unique_ptr<ElfFile> file = find_debug_file(build_id, std::move(candidates), root, fetch);
  // With no build ID, only the link's checksum tells whether the two belong together.
  if (file && build_id.empty() && record_at<uint32_t>(link, link.size() - sizeof(uint32_t)) != crc_of(file->image())) {
    return nullptr;
  }
  return file;
}

void attach_shared_dwarf(const ElfFile& file, const std::string& root, const DebugFetcher& fetch) {
  constexpr std::string_view standard_directory = "/usr/lib/debug/";
  // By build ID. Each serves many files, and must outlive them.
  static std::map<std::string, std::unique_ptr<ElfFile>> shared_files;

  const std::string_view link = file.contents(".gnu_debugaltlink");
  const std::string name(text_at(link, 0));
  if (name.size() >= link.size()) return;
  const std::string build_id = to_hex(link.substr(name.size() + 1));
  std::vector<std::string> candidates{
      name.starts_with('/') ? root + name
                            : directory_name(real_path_under(process_root_in(file.path()), file.path())) + "/" + name};
  for (const std::string& directory : debug_directories(root)) {
    if (name.starts_with(standard_directory))
      candidates.push_back(directory + "/" + name.substr(standard_directory.size()));
  }
  std::unique_ptr<ElfFile>& shared = shared_files[build_id];
  if (!shared) shared = find_debug_file(build_id, std::move(candidates), root, fetch);
  // Left to itself, libdw would open the file of that name, whatever its build.
  if (!shared) {
    throw Error(
        "needs-dwarf",
        fmt::format("a part of the DWARF of '{}' is in '{}', which cannot be found or read, or is of another build",
                    file.path(), name),
        "install the whole debug package" + debug_server_advice());
  }
  dwarf_setalt(file.dwarf(), shared->dwarf());
}

}  // namespace spile::target
