#include "elf/dwarf_package.hpp"

#include <dwarf.h>
#include <elf.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <map>

#include "elf/elf_writer.hpp"
#include "elf/flat_table.hpp"

namespace spile::target {
namespace {

using Sections = std::map<std::string, std::string>;

constexpr const char* strings_section = ".debug_str.dwo";
constexpr const char* string_offsets_section = ".debug_str_offsets.dwo";

template <typename Record>
std::string_view bytes_of_record(const Record& record) {
  return {reinterpret_cast<const char*>(&record), sizeof record};
}

/// See "Format of the CU and TU Index Sections" in DWARF 5. Version 2 is GNU's form for DWARF 4.
class Package {
 public:
  explicit Package(const std::string& path) : file_(path), index_(file_.contents(".debug_cu_index")) {
    header_ = record_at<Header>(index_, 0).value_or(Header());
    for (uint64_t slot = 0; slot < header_.slots; slot++) {
      if (const uint32_t row = word(2 * uint64_t{header_.slots} + slot))
        rows_[uint64_t{word(2 * slot + 1)} << 32 | word(2 * slot)] = row;
    }
  }

  /// Empty if the package does not have the unit.
  Sections sections_of(uint64_t unit_id) const {
    const auto found = rows_.find(unit_id);
    if (found == rows_.end()) return {};
    const uint64_t kinds = 3 * uint64_t{header_.slots};
    const uint64_t offsets = kinds + uint64_t{found->second} * header_.columns;
    const uint64_t sizes = offsets + uint64_t{header_.units} * header_.columns;
    Sections sections;
    for (uint64_t column = 0; column < header_.columns; column++) {
      const char* name = section_name(word(kinds + column));
      if (!name) continue;
      const std::string_view whole = file_.contents(name);
      sections[name] = whole.substr(std::min<size_t>(word(offsets + column), whole.size()), word(sizes + column));
    }
    sections[strings_section] = take_strings(sections[string_offsets_section]);
    return sections;
  }

 private:
  struct Header {
    uint32_t version, columns, units, slots;
  };

  bool is_standard() const { return header_.version == 5; }

  /// Counted from the end of the header.
  uint32_t word(uint64_t number) const {
    const std::optional<uint32_t> found = record_at<uint32_t>(index_, sizeof(Header) + number * sizeof(uint32_t));
    if (!found) throw file_.damaged("its index of units is cut short");
    return *found;
  }

  const char* section_name(uint32_t kind) const {
    switch (kind) {
      case DW_SECT_INFO: return ".debug_info.dwo";
      case DW_SECT_ABBREV: return ".debug_abbrev.dwo";
      case DW_SECT_LINE: return ".debug_line.dwo";
      case DW_SECT_LOCLISTS: return is_standard() ? ".debug_loclists.dwo" : ".debug_loc.dwo";
      case DW_SECT_STR_OFFSETS: return string_offsets_section;
      case DW_SECT_RNGLISTS: return is_standard() ? ".debug_rnglists.dwo" : nullptr;
      default: return nullptr;
    }
  }

  /// The units share one table of strings. This gives a unit its own, and corrects its offsets.
  std::string take_strings(std::string& offsets) const {
    const std::string_view shared = file_.contents(strings_section);
    const size_t header_bytes = is_standard() ? 8 : 0;
    std::string own;
    for (size_t at = header_bytes; const auto offset = record_at<uint32_t>(offsets, at); at += sizeof(uint32_t)) {
      offsets.replace(at, sizeof(uint32_t), bytes_of_record(static_cast<uint32_t>(own.size())));
      own.append(text_at(shared, *offset)).push_back('\0');
    }
    return own;
  }

  ElfFile file_;
  std::string_view index_;
  Header header_{};
  std::map<uint64_t, uint32_t> rows_;
};

std::string split_file_with(const Sections& sections, const Architecture& architecture) {
  std::vector<NewSection> parts;
  for (const auto& [name, bytes] : sections) parts.push_back({name, bytes});
  return elf_file_with(architecture, ET_REL, std::move(parts));
}

}  // namespace

const char* split_file_name(Dwarf_Die* unit) {
  Dwarf_Attribute name;
  const bool has_name = dwarf_attr(unit, DW_AT_dwo_name, &name) || dwarf_attr(unit, DW_AT_GNU_dwo_name, &name);
  const char* text = has_name ? dwarf_formstring(&name) : nullptr;
  return text ? text : "";
}

std::unique_ptr<TemporaryDirectory> unpack_dwarf_package(const ElfFile& program, int descriptor) {
  const Package package(program.path() + ".dwp");
  auto folder = std::make_unique<TemporaryDirectory>();
  const std::unique_ptr<Dwarf, int (*)(Dwarf*)> dwarf(dwarf_begin_elf(program.handle(), DWARF_C_READ, nullptr),
                                                      dwarf_end);
  Dwarf_CU* unit = nullptr;
  Dwarf_Die root;
  while (dwarf && dwarf_get_units(dwarf.get(), unit, &unit, nullptr, nullptr, &root, nullptr) == 0) {
    uint64_t id = 0;
    dwarf_cu_info(unit, nullptr, nullptr, nullptr, nullptr, &id, nullptr, nullptr);
    const Sections sections = package.sections_of(id);
    auto* name = const_cast<char*>(split_file_name(&root));
    if (sections.empty() || *name == '\0') continue;
    // The name must lead into the folder. The mapping is private, so this changes no file.
    std::replace(name, name + std::strlen(name), '/', '_');
    write_file(folder->path() + "/" + name, split_file_with(sections, program.architecture()));
  }
  const FileDescriptor inside(open((folder->path() + "/program").c_str(), O_RDONLY | O_CREAT, S_IRUSR));
  if (!inside || dup3(inside.get(), descriptor, O_CLOEXEC) < 0) throw system_error("cannot unpack a .dwp file");
  return folder;
}

}  // namespace spile::target
