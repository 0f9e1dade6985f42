// An ELF file: a kernel, a module, a program, a library or the debug file of one.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/diagnostics.hpp"
#include "base/files.hpp"
#include "elf/architecture.hpp"
#include "elf/symbol_table.hpp"

struct Elf;
struct Dwarf;

namespace spile::target {

struct Section {
  bool is_allocated() const;
  bool is_code() const;
  bool holds(uint64_t wanted) const { return is_allocated() && wanted - address < size; }

  std::string name;
  size_t index = 0;
  uint32_t type = 0;
  uint64_t flags = 0;
  uint64_t address = 0;
  uint64_t file_offset = 0;
  uint64_t size = 0;
  uint32_t link = 0;
  uint32_t info = 0;
};

/// A program header.
struct Segment {
  uint32_t type = 0;
  uint32_t flags = 0;
  uint64_t address = 0;
  uint64_t file_offset = 0;
  uint64_t file_size = 0;
  uint64_t memory_size = 0;
  uint64_t alignment = 0;
};

struct ElfNote {
  std::string_view owner;
  uint32_t type = 0;
  std::string_view contents;
};

/// The notes in the bytes of a note section. Stops at one that is cut short, and then clears `*is_whole`.
std::vector<ElfNote> parse_notes(std::string_view bytes, bool* is_whole = nullptr);
/// The bytes of the GNU build ID among `notes`; empty if there is none.
std::string_view build_id_among(std::string_view notes);

/// Addresses are those of link time. A relocatable file, such as a module, has none, so its sections are laid out
/// one after another and relocated; a module and its debug file get the same layout. Damage throws an Error.
class ElfFile {
 public:
  /// Unpacks the file first if it is compressed.
  explicit ElfFile(const std::string& path);
  /// `name` is for messages.
  ElfFile(std::string bytes, std::string name);
  ElfFile(const ElfFile&) = delete;
  ElfFile& operator=(const ElfFile&) = delete;
  ~ElfFile();

  const std::string& path() const { return path_; }
  const Architecture& architecture() const { return *architecture_; }
  bool is_relocatable() const;
  bool is_position_independent() const;
  /// The whole file.
  std::string_view image() const { return image_; }

  const std::vector<Section>& sections() const { return sections_; }
  const std::vector<Segment>& segments() const { return segments_; }
  const Section* section(std::string_view name) const;
  const Section* section_at(uint64_t address) const;
  const Segment* segment(uint32_t type) const;
  /// Uncompressed; empty for a section that takes no room in the file.
  std::string_view contents(const Section& section) const;
  /// Empty if there is no such section.
  std::string_view contents(std::string_view section_name) const;

  /// From `address` to the end of its section or segment; empty if the file does not hold that address.
  std::string_view bytes_at(uint64_t address) const;
  std::optional<uint64_t> word_at(uint64_t address) const;
  std::string_view string_at(uint64_t address) const;
  std::optional<uint64_t> file_offset_of(uint64_t address) const;
  std::optional<uint64_t> address_of_file_offset(uint64_t offset) const;
  /// The address minus the file offset in the executable segment.
  int64_t text_delta() const;

  /// In hexadecimal; empty if there is none.
  std::string build_id() const;
  /// Where its bytes are in the file.
  uint64_t build_id_offset() const;

  /// The defined, named symbols of .symtab, .dynsym and .gnu_debugdata, without version suffixes. They point into this
  /// file.
  std::vector<Symbol> symbols() const;

  /// The address of what `name` means in the source file that has the code at `code`, if .symtab tells.
  std::optional<uint64_t> symbol_seen_from(std::string_view name, uint64_t code) const;

  bool has_dwarf() const;
  /// For libdw's functions; null if there is no DWARF. It lives as long as this file.
  Dwarf* dwarf() const;
  /// Gives back the memory that reading the DWARF entries has taken so far, where the file still has the same bytes.
  void release_dwarf_entries() const;
  Elf* handle() const { return elf_.get(); }

  Error damaged(const std::string& what) const;

 private:
  struct Closer {
    void operator()(Elf* elf) const;
    void operator()(Dwarf* dwarf) const;
  };

  void open_bytes();
  void read_headers();
  void lay_out_sections();
  void apply_relocations(bool to_allocated_sections) const;
  void unpack_if_zstd(const Section& section) const;
  std::vector<Symbol> packed_symbols() const;
  std::string_view build_id_bytes() const;

  std::string path_;
  std::string owned_bytes_;
  FileDescriptor descriptor_;
  mutable std::deque<std::string> unpacked_sections_;
  mutable std::unique_ptr<ElfFile> symbol_file_;
  mutable std::unique_ptr<TemporaryDirectory> split_files_;
  std::unique_ptr<Elf, Closer> elf_;
  mutable std::unique_ptr<Dwarf, Closer> dwarf_;
  std::string_view image_;
  const Architecture* architecture_ = nullptr;
  uint16_t type_ = 0;
  std::vector<Section> sections_;
  std::vector<Segment> segments_;
};

}  // namespace spile::target
