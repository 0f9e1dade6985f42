#include "elf/dynamic_linking.hpp"

#include <elf.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <map>
#include <set>

#include "base/text.hpp"
#include "elf/elf_records.hpp"
#include "elf/flat_table.hpp"
#include "elf/plt_stubs.hpp"
#include "elf/process_root.hpp"

namespace spile::target {
namespace {

constexpr int max_include_depth = 8;
constexpr int max_links = 40;

std::string_view linked_contents(const ElfFile& file, const Section& section) {
  return section.link < file.sections().size() ? file.contents(file.sections()[section.link]) : "";
}

std::vector<uint64_t> dynamic_values(const ElfFile& file, int64_t tag) {
  const std::string_view entries = file.contents(".dynamic");
  std::vector<uint64_t> values;
  for (size_t i = 0; const auto entry = dynamic_entry_in(file, entries, i); i++) {
    if (entry->d_tag == tag) values.push_back(entry->d_un.d_val);
  }
  return values;
}

std::vector<std::string> dynamic_strings(const ElfFile& file, int64_t tag) {
  std::vector<std::string> strings;
  for (const uint64_t offset : dynamic_values(file, tag))
    strings.emplace_back(text_at(linked_contents(file, *file.section(".dynamic")), offset));
  return strings;
}

void add_configured_directories(const std::string& root, const std::string& path, int depth,
                                std::vector<std::string>& directories) {
  const FileDescriptor file = open_confined(path);
  if (!file || depth > max_include_depth) return;
  for (const std::string& line : split(read_all(file.get()).value_or(""), "\n")) {
    const std::vector<std::string> words = split(line.substr(0, line.find('#')), " \t");
    if (words.size() == 1) directories.push_back(root + words[0]);
    if (words.size() != 2 || words[0] != "include") continue;
    for (const std::string& included :
         expand_glob((words[1].starts_with('/') ? root : directory_name(path) + "/") + words[1])) {
      add_configured_directories(root, included, depth + 1, directories);
    }
  }
}

std::vector<std::string> own_directories(const ElfFile& file, int64_t tag, const std::string& root) {
  const std::string origin = directory_name(file.path());
  std::vector<std::string> directories;
  for (const std::string& entry : split(join(dynamic_strings(file, tag), ":"), ":")) {
    directories.push_back(entry.starts_with('/')
                              ? root + entry
                              : replace_all(replace_all(entry, "${ORIGIN}", origin), "$ORIGIN", origin));
  }
  return directories;
}

class LibrarySearch {
 public:
  LibrarySearch(const ElfFile& program, std::string root, const std::optional<std::string>& library_path)
      : architecture_(program.architecture()),
        root_(std::move(root)),
        inherited_(own_directories(program, DT_RPATH, root_)),
        standard_(library_directories(root_, architecture_)) {
    for (const std::string& folder :
         split(library_path.value_or(root_.empty() ? environment_variable("LD_LIBRARY_PATH") : ""), ":"))
      chosen_.push_back(root_ + folder);
  }

  void add_needs_of(const ElfFile& file) {
    std::vector<std::string> directories = own_directories(file, DT_RPATH, root_);
    for (const auto& more : {inherited_, chosen_, own_directories(file, DT_RUNPATH, root_), standard_}) {
      directories.insert(directories.end(), more.begin(), more.end());
    }
    for (const std::string& name : dynamic_strings(file, DT_NEEDED)) add(name, directories);
  }

  void add(const std::string& name, const std::vector<std::string>& directories) {
    if (!seen_.insert(base_name(name)).second) return;
    if (contains(name, "/")) {
      try_path(name.starts_with('/') ? root_ + name : name);
      return;
    }
    for (const std::string& directory : directories) {
      if (try_path(directory + "/" + name)) return;
    }
  }

  const std::vector<std::string>& found() const { return found_; }

 private:
  /// The loader too passes over what is missing or is for another architecture.
  bool try_path(const std::string& path) {
    try {
      const ElfFile library(real_path_under(root_, path));
      if (&library.architecture() != &architecture_) return false;
      found_.push_back(path);
      add_needs_of(library);
      return true;
    } catch (const Error&) {
      return false;
    }
  }

  const Architecture& architecture_;
  std::string root_;
  std::vector<std::string> inherited_;
  std::vector<std::string> chosen_;
  std::vector<std::string> standard_;
  std::set<std::string> seen_;
  std::vector<std::string> found_;
};

/// A word that the loader fills in.
struct Slot {
  uint32_t type;
  uint64_t address;
  int64_t value;
  std::string_view name;
  bool is_imported;
};

std::vector<Slot> slots_of(const ElfFile& file) {
  std::vector<Slot> slots;
  for (const Section& table : file.sections()) {
    if (table.link >= file.sections().size()) continue;
    const Section& symbols = file.sections()[table.link];
    for (const Relocation& entry : relocations_in(file, table)) {
      const auto symbol = symbol_in(file, file.contents(symbols), entry.symbol);
      if (!symbol) continue;
      const std::string_view name = text_at(linked_contents(file, symbols), symbol->st_name);
      slots.push_back({entry.type, entry.place, static_cast<int64_t>(symbol->st_value + entry.addend), name,
                       !name.empty() && symbol->st_shndx == SHN_UNDEF});
    }
  }
  return slots;
}

}  // namespace

bool is_shared_library(const ElfFile& file) {
  return file.is_position_independent() && (!dynamic_strings(file, DT_SONAME).empty() ||
                                            (!file.segment(PT_INTERP) && dynamic_strings(file, DT_DEBUG).empty()));
}

std::vector<std::string> library_directories(const std::string& root, const Architecture& architecture) {
  std::vector<std::string> directories;
  add_configured_directories(root, root + "/etc/ld.so.conf", 0, directories);
  const std::string multiarch = "/lib/" + std::string(architecture.triplet);
  const std::string by_width = architecture.word_bytes == sizeof(uint32_t) ? "/lib32" : "/lib64";
  for (const std::string& standard : {multiarch, by_width, std::string("/lib")}) {
    directories.push_back(root + standard);
    directories.push_back(root + "/usr" + standard);
  }
  return directories;
}

std::vector<std::string> needed_libraries(const ElfFile& program, const std::string& root,
                                          const std::optional<std::string>& library_path) {
  LibrarySearch search(program, root, library_path);
  search.add_needs_of(program);
  if (const Segment* loader = program.segment(PT_INTERP))
    search.add(std::string(text_at(program.image(), loader->file_offset)), {});
  return search.found();
}

bool is_layer(const std::string& root) {
  return !root.empty() && file_exists(root + "/spile-layer");
}

std::string real_path_under(const std::string& root, const std::string& path) {
  if (root.empty() || !path.starts_with(root)) return real_path(path);
  std::vector<std::string> pending = split(path.substr(root.size()), "/");
  std::reverse(pending.begin(), pending.end());
  std::string resolved;
  for (int links = 0; !pending.empty() && links < max_links;) {
    const std::string name = std::move(pending.back());
    pending.pop_back();
    if (name == "..") resolved.resize(resolved.empty() ? 0 : resolved.rfind('/'));
    if (name == "." || name == "..") continue;
    std::array<char, PATH_MAX> buffer{};
    const std::string next = resolved + "/" + name;
    if (readlink((root + next).c_str(), buffer.data(), buffer.size() - 1) <= 0) {
      resolved = next;
      continue;
    }
    links++;
    if (buffer[0] == '/') resolved.clear();
    const std::vector<std::string> names = split(buffer.data(), "/");
    pending.insert(pending.end(), names.rbegin(), names.rend());
  }
  if (is_layer(root) && !file_exists(root + resolved)) return real_path(resolved);
  return pending.empty() ? root + resolved : path;
}

std::vector<PltEntry> plt_entries(const ElfFile& file) {
  const Architecture& architecture = file.architecture();
  std::map<uint64_t, std::string_view> slots;
  for (const Slot& slot : slots_of(file)) {
    if (slot.type == architecture.jump_slot || slot.type == architecture.global_slot) slots[slot.address] = slot.name;
  }
  const std::vector<uint64_t> tables = dynamic_values(file, DT_PLTGOT);
  const uint64_t table = tables.empty() ? 0 : tables[0];
  std::vector<PltEntry> entries;
  for (const Section& section : file.sections()) {
    if (!section.is_code() || !section.name.starts_with(".plt")) continue;
    const std::string_view code = file.contents(section);
    for (size_t at = 0; at < code.size(); at += stub_alignment) {
      const auto slot =
          slots.find(slot_of_stub(architecture, code.substr(at), section.address + at, table).value_or(0));
      if (slot != slots.end() && !slot->second.empty())
        entries.push_back({std::string(slot->second), section.address + at});
    }
  }
  return entries;
}

std::optional<ThreadLocalSlot> thread_local_slot(const ElfFile& library) {
  using Kind = ThreadLocalSlot::Kind;
  const Architecture& architecture = library.architecture();
  std::optional<ThreadLocalSlot> found;
  for (const Slot& slot : slots_of(library)) {
    if (slot.is_imported) continue;
    if (slot.type == architecture.thread_offset_slot) return ThreadLocalSlot{Kind::distance, slot.address, slot.value};
    if (slot.type == architecture.thread_module_slot) found = {Kind::number, slot.address};
    if (slot.type == architecture.thread_descriptor_slot && !found)
      found = {Kind::descriptor, slot.address, slot.value};
  }
  return found;
}

}  // namespace spile::target
