#include "elf/elf_file.hpp"

#include <elfutils/libdw.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <gelf.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/archives.hpp"
#include "base/text.hpp"
#include "elf/dwarf_package.hpp"
#include "elf/elf_records.hpp"
#include "elf/flat_table.hpp"
#include "elf/process_root.hpp"

namespace spile::target {
namespace {

/// Not 0, which DWARF uses for code that the linker dropped.
constexpr uint64_t relocatable_base = 0x10000;
constexpr uint64_t section_spacing = 64;
constexpr uint64_t note_alignment = 4;

uint64_t round_up(uint64_t value, uint64_t step) {
  return (value + step - 1) / step * step;
}

bool fits(uint64_t offset, uint64_t size, uint64_t total) {
  return offset <= total && size <= total - offset;
}

std::optional<SymbolKind> kind_of(const Elf64_Sym& symbol) {
  switch (ELF64_ST_TYPE(symbol.st_info)) {
    case STT_FUNC: return SymbolKind::function;
    case STT_GNU_IFUNC: return SymbolKind::indirect_function;
    case STT_OBJECT: return SymbolKind::object;
    case STT_TLS: return SymbolKind::thread_local_object;
    case STT_NOTYPE: return SymbolKind::label;
    default: return std::nullopt;
  }
}

/// arm64's assemblers mark where code and data start with "$x" and "$d", to which some add a number.
bool is_mapping_symbol(std::string_view name) {
  name = name.substr(0, name.find('.'));
  return name == "$x" || name == "$d";
}

/// How many bytes a relocation fills with an absolute address; 0 for other kinds.
size_t absolute_width(uint32_t type, const Architecture& architecture) {
  if (type == architecture.absolute_64) return sizeof(uint64_t);
  return std::ranges::count(architecture.absolute_32, type) != 0 ? sizeof(uint32_t) : 0;
}

}  // namespace

bool Section::is_allocated() const {
  // Thread-local zeros overlap whatever follows them.
  return (flags & SHF_ALLOC) != 0 && !((flags & SHF_TLS) != 0 && type == SHT_NOBITS);
}

bool Section::is_code() const {
  return (flags & SHF_EXECINSTR) != 0;
}

std::vector<ElfNote> parse_notes(std::string_view bytes, bool* is_whole) {
  std::vector<ElfNote> notes;
  uint64_t at = 0;
  while (const std::optional<Elf64_Nhdr> header = record_at<Elf64_Nhdr>(bytes, at)) {
    const uint64_t owner = at + sizeof(Elf64_Nhdr);
    const uint64_t contents = owner + round_up(header->n_namesz, note_alignment);
    if (!fits(contents, header->n_descsz, bytes.size())) break;
    notes.push_back(
        {text_at(bytes.substr(owner, header->n_namesz), 0), header->n_type, bytes.substr(contents, header->n_descsz)});
    at = contents + round_up(header->n_descsz, note_alignment);
  }
  if (is_whole) *is_whole = at >= bytes.size();
  return notes;
}

std::string_view build_id_among(std::string_view notes) {
  for (const ElfNote& note : parse_notes(notes)) {
    if (note.owner == "GNU" && note.type == NT_GNU_BUILD_ID) return note.contents;
  }
  return {};
}

void ElfFile::Closer::operator()(Elf* elf) const {
  elf_end(elf);
}

void ElfFile::Closer::operator()(Dwarf* dwarf) const {
  dwarf_end(dwarf);
}

ElfFile::ElfFile(const std::string& path) : path_(path), descriptor_(open_confined(path)) {
  if (!descriptor_) throw system_error(fmt::format("cannot open '{}'", path));
  struct stat status {};
  if (fstat(descriptor_.get(), &status) != 0 || !S_ISREG(status.st_mode)) {
    throw Error("not-elf", fmt::format("'{}' is not a regular file", path), "name a program, a library or a module");
  }
  std::array<char, SELFMAG> magic{};
  const bool is_plain = pread(descriptor_.get(), magic.data(), magic.size(), 0) == SELFMAG &&
                        std::string_view(magic.data(), magic.size()) == ELFMAG;
  if (is_plain) {
    elf_version(EV_CURRENT);
    elf_.reset(elf_begin(descriptor_.get(), ELF_C_READ_MMAP_PRIVATE, nullptr));
  } else {
    owned_bytes_ = decompress(Blob::map(process_root_in(path).empty() ? path : path_of_descriptor(descriptor_.get()))
                                  .value_or(Blob())
                                  .bytes(),
                              path);
    open_bytes();
  }
  read_headers();
  // libdw finds a program's other debug files through the descriptor. Modules have none, and can be very many.
  if (is_relocatable()) {
    elf_cntl(elf_.get(), ELF_C_FDDONE);
    descriptor_.close();
  }
}

ElfFile::ElfFile(std::string bytes, std::string name) : path_(std::move(name)), owned_bytes_(std::move(bytes)) {
  open_bytes();
  read_headers();
}

ElfFile::~ElfFile() = default;

void ElfFile::open_bytes() {
  if (!owned_bytes_.starts_with(ELFMAG)) {
    throw Error("not-elf", fmt::format("'{}' is not an ELF file", path_), "name a program, a library or a module");
  }
  elf_version(EV_CURRENT);
  elf_.reset(elf_memory(owned_bytes_.data(), owned_bytes_.size()));
}

Error ElfFile::damaged(const std::string& what) const {
  return {"damaged-file", fmt::format("'{}' is damaged: {}", path_, what), "reinstall or rebuild it"};
}

void ElfFile::read_headers() {
  size_t size = 0;
  const char* start = elf_ ? elf_rawfile(elf_.get(), &size) : nullptr;
  if (start) image_ = {start, size};
  const std::optional<Elf64_Ehdr> header = file_header_of(image_);
  if (!header || elf_kind(elf_.get()) != ELF_K_ELF) throw damaged("its ELF header cannot be read");
  architecture_ = architecture_of_machine(header->e_machine);
  const bool is_narrow = header->e_ident[EI_CLASS] == ELFCLASS32;
  if (!architecture_ || is_narrow != (architecture_->word_bytes == sizeof(uint32_t)) ||
      header->e_ident[EI_DATA] != ELFDATA2LSB) {
    const char* which = header->e_machine == EM_ARM ? "32-bit Arm, whose programs an arm64 kernel cannot probe"
                                                    : "an architecture that is not supported";
    throw Error("wrong-architecture", fmt::format("'{}' is for {}", path_, which),
                "only x86-64, 32-bit x86 and little-endian arm64 code can be probed");
  }
  type_ = header->e_type;
  if (!fits(header->e_shoff, header->e_shnum * (is_narrow ? sizeof(Elf32_Shdr) : sizeof(Elf64_Shdr)), size))
    throw damaged("it is cut short");

  for (size_t i = 0; i < header->e_phnum; i++) {
    const auto entry = program_header_in(*this, image_.substr(std::min<uint64_t>(header->e_phoff, size)), i);
    if (!entry) throw damaged("its program headers are cut short");
    segments_.push_back({entry->p_type, entry->p_flags, entry->p_vaddr, entry->p_offset, entry->p_filesz,
                         entry->p_memsz, entry->p_align});
  }

  size_t count = 0;
  size_t names = 0;
  if (elf_getshdrnum(elf_.get(), &count) != 0 || elf_getshdrstrndx(elf_.get(), &names) != 0)
    throw damaged(elf_errmsg(-1));
  for (size_t i = 0; i < count; i++) {
    GElf_Shdr entry;
    if (!gelf_getshdr(elf_getscn(elf_.get(), i), &entry)) throw damaged(elf_errmsg(-1));
    if (i > 0 && entry.sh_type != SHT_NOBITS && !fits(entry.sh_offset, entry.sh_size, size)) {
      throw damaged("a section lies past its end");
    }
    const char* name = elf_strptr(elf_.get(), names, entry.sh_name);
    sections_.push_back({name ? name : "", i, entry.sh_type, entry.sh_flags, entry.sh_addr, entry.sh_offset,
                         entry.sh_size, entry.sh_link, entry.sh_info});
  }
  if (is_relocatable()) {
    lay_out_sections();
    apply_relocations(true);
  }
}

void ElfFile::lay_out_sections() {
  uint64_t next = relocatable_base;
  for (Section& section : sections_) {
    section.address = section.is_allocated() ? next : 0;
    if (section.is_allocated()) next = round_up(next + section.size + 1, section_spacing);
  }
}

void ElfFile::apply_relocations(bool to_allocated_sections) const {
  for (const Section& table : sections_) {
    if ((table.type != SHT_RELA && table.type != SHT_REL) || table.info >= sections_.size() ||
        table.link >= sections_.size())
      continue;
    const Section& patched = sections_[table.info];
    if (patched.is_allocated() != to_allocated_sections || patched.is_code()) continue;
    const std::string_view symbols = contents(sections_[table.link]);
    const std::string_view bytes = contents(patched);
    for (const Relocation& relocation : relocations_in(*this, table)) {
      const size_t width = absolute_width(relocation.type, architecture());
      const auto symbol = symbol_in(*this, symbols, relocation.symbol);
      if (width == 0 || !symbol || !fits(relocation.place, width, bytes.size())) continue;
      const uint64_t base = symbol->st_shndx < sections_.size() ? sections_[symbol->st_shndx].address : 0;
      const uint64_t value = base + symbol->st_value + relocation.addend;
      // The mapping is private, so this changes no file.
      std::memcpy(const_cast<char*>(bytes.data()) + relocation.place, &value, width);
    }
  }
}

bool ElfFile::is_relocatable() const {
  return type_ == ET_REL;
}

bool ElfFile::is_position_independent() const {
  return type_ == ET_DYN;
}

const Section* ElfFile::section(std::string_view name) const {
  const auto found = std::find_if(sections_.begin(), sections_.end(), [&](const Section& s) { return s.name == name; });
  return found == sections_.end() ? nullptr : &*found;
}

const Section* ElfFile::section_at(uint64_t address) const {
  const auto found =
      std::find_if(sections_.begin(), sections_.end(), [&](const Section& s) { return s.holds(address); });
  return found == sections_.end() ? nullptr : &*found;
}

const Segment* ElfFile::segment(uint32_t type) const {
  const auto found = std::find_if(segments_.begin(), segments_.end(), [&](const Segment& s) { return s.type == type; });
  return found == segments_.end() ? nullptr : &*found;
}

/// Debian 12's libelf knows only zlib. The bytes take the place of the packed ones, so that libdw sees them too.
void ElfFile::unpack_if_zstd(const Section& section) const {
  constexpr uint32_t packed_with_zstd = 2;
  Elf_Scn* handle = elf_getscn(elf_.get(), section.index);
  GElf_Shdr header;
  if (!gelf_getshdr(handle, &header) || (header.sh_flags & SHF_COMPRESSED) == 0 || section.type == SHT_NOBITS) return;
  const auto packed = compressed_section_in(*this, image_.substr(section.file_offset, section.size));
  // A libelf that knows zstd must do it, since its libdw reads the raw bytes.
  if (!packed || packed->method != packed_with_zstd || elf_compress(handle, 0, 0) > 0) return;
  Elf_Data* data = elf_getdata(handle, nullptr);
  if (!data) return;
  std::string& bytes = unpacked_sections_.emplace_back(decompress(packed->bytes, path_));
  *data = {.d_buf = bytes.data(), .d_type = ELF_T_BYTE, .d_version = EV_CURRENT, .d_size = bytes.size(), .d_align = 1};
  header.sh_flags &= ~uint64_t{SHF_COMPRESSED};
  gelf_update_shdr(handle, &header);
}

std::string_view ElfFile::contents(const Section& section) const {
  if (section.type == SHT_NOBITS || section.index == 0) return {};
  if ((section.flags & SHF_COMPRESSED) == 0) return image_.substr(section.file_offset, section.size);
  unpack_if_zstd(section);
  Elf_Scn* handle = elf_getscn(elf_.get(), section.index);
  GElf_Shdr header;
  const bool is_packed = gelf_getshdr(handle, &header) && (header.sh_flags & SHF_COMPRESSED) != 0;
  const Elf_Data* data = is_packed && elf_compress(handle, 0, 0) < 0 ? nullptr : elf_getdata(handle, nullptr);
  if (!data || !data->d_buf) throw damaged(fmt::format("section {} cannot be unpacked", section.name));
  return {static_cast<const char*>(data->d_buf), data->d_size};
}

std::string_view ElfFile::contents(std::string_view section_name) const {
  const Section* found = section(section_name);
  return found ? contents(*found) : std::string_view();
}

std::string_view ElfFile::bytes_at(uint64_t address) const {
  if (const Section* holder = section_at(address)) {
    const std::string_view bytes = contents(*holder);
    return bytes.substr(std::min<uint64_t>(address - holder->address, bytes.size()));
  }
  const std::optional<uint64_t> offset = file_offset_of(address);
  return offset && *offset < image_.size() ? image_.substr(*offset) : std::string_view();
}

std::optional<uint64_t> ElfFile::word_at(uint64_t address) const {
  if (architecture().word_bytes == sizeof(uint32_t)) return record_at<uint32_t>(bytes_at(address), 0);
  return record_at<uint64_t>(bytes_at(address), 0);
}

std::string_view ElfFile::string_at(uint64_t address) const {
  return text_at(bytes_at(address), 0);
}

std::optional<uint64_t> ElfFile::file_offset_of(uint64_t address) const {
  for (const Segment& part : segments_) {
    if (part.type == PT_LOAD && address - part.address < part.file_size)
      return address - part.address + part.file_offset;
  }
  return std::nullopt;
}

std::optional<uint64_t> ElfFile::address_of_file_offset(uint64_t offset) const {
  for (const Segment& part : segments_) {
    if (part.type == PT_LOAD && offset - part.file_offset < part.file_size)
      return offset - part.file_offset + part.address;
  }
  return std::nullopt;
}

int64_t ElfFile::text_delta() const {
  for (const Segment& part : segments_) {
    if (part.type == PT_LOAD && (part.flags & PF_X) != 0) return static_cast<int64_t>(part.address - part.file_offset);
  }
  return 0;
}

std::string_view ElfFile::build_id_bytes() const {
  for (const Section& notes : sections_) {
    if (notes.type != SHT_NOTE || (notes.flags & SHF_COMPRESSED) != 0) continue;
    if (const std::string_view id = build_id_among(contents(notes)); !id.empty()) return id;
  }
  for (const Segment& notes : segments_) {
    if (notes.type != PT_NOTE || !fits(notes.file_offset, notes.file_size, image_.size())) continue;
    if (const std::string_view id = build_id_among(image_.substr(notes.file_offset, notes.file_size)); !id.empty())
      return id;
  }
  return {};
}

std::string ElfFile::build_id() const {
  return to_hex(build_id_bytes());
}

uint64_t ElfFile::build_id_offset() const {
  const std::string_view id = build_id_bytes();
  return id.empty() ? 0 : id.data() - image_.data();
}

/// Fedora's and Red Hat's stripped programs keep their functions' names in a small ELF file of their own.
std::vector<Symbol> ElfFile::packed_symbols() const {
  const std::string_view packed = contents(".gnu_debugdata");
  if (packed.empty() || section(".symtab")) return {};
  if (!symbol_file_) symbol_file_ = std::make_unique<ElfFile>(decompress(packed, path_), path_);
  return symbol_file_->section(".symtab") ? symbol_file_->symbols() : std::vector<Symbol>();
}

std::vector<Symbol> ElfFile::symbols() const {
  std::vector<Symbol> found = packed_symbols();
  for (const Section& table : sections_) {
    if (table.type != SHT_SYMTAB && table.type != SHT_DYNSYM) continue;
    if (table.link >= sections_.size()) throw damaged("its symbols have no names");
    const std::string_view entries = contents(table);
    const std::string_view names = contents(sections_[table.link]);
    for (uint64_t i = 0; const auto entry = symbol_in(*this, entries, i); i++) {
      std::string_view name = text_at(names, entry->st_name);
      name = name.substr(0, name.find('@'));
      const std::optional<SymbolKind> kind = kind_of(*entry);
      if (!kind || name.empty() || entry->st_shndx == SHN_UNDEF || entry->st_shndx >= sections_.size()) continue;
      if (entry->st_size == 0 && is_mapping_symbol(name)) continue;
      const uint64_t base = is_relocatable() ? sections_[entry->st_shndx].address : 0;
      found.push_back(
          {name, base + entry->st_value, entry->st_size, *kind, ELF64_ST_BIND(entry->st_info) != STB_LOCAL});
    }
  }
  return found;
}

std::optional<uint64_t> ElfFile::symbol_seen_from(std::string_view name, uint64_t code) const {
  // Each source file's local symbols follow one of type STT_FILE. A global function lies in no such group, but the
  // linker keeps a file's code together, so the local functions around it may tell.
  struct Group {
    uint64_t lowest = UINT64_MAX;
    uint64_t highest = 0;
    std::optional<uint64_t> found;
  };
  const std::string_view entries = contents(".symtab");
  std::vector<Group> groups(1);
  std::optional<uint64_t> global;
  for (uint64_t i = 0; const auto entry = symbol_in(*this, entries, i); i++) {
    const bool is_local = ELF64_ST_BIND(entry->st_info) == STB_LOCAL;
    if (ELF64_ST_TYPE(entry->st_info) == STT_FILE) groups.emplace_back();
    if (text_at(contents(".strtab"), entry->st_name) == name)
      (is_local ? groups.back().found : global) = entry->st_value;
    if (!is_local || kind_of(*entry) != SymbolKind::function || section_at(entry->st_value) != section_at(code))
      continue;
    groups.back().lowest = std::min(groups.back().lowest, entry->st_value);
    groups.back().highest = std::max(groups.back().highest, entry->st_value + entry->st_size);
  }
  std::erase_if(groups, [&](const Group& group) { return code < group.lowest || code >= group.highest; });
  if (groups.size() != 1) return std::nullopt;
  return groups[0].found ? groups[0].found : global;
}

bool ElfFile::has_dwarf() const {
  const Section* info = section(".debug_info");
  if (!info) info = section(".zdebug_info");
  return info != nullptr && info->type != SHT_NOBITS && info->size > 0;
}

void ElfFile::release_dwarf_entries() const {
  const Section* info = section(".debug_info");
  if (!info || is_relocatable() || !owned_bytes_.empty() || (info->flags & SHF_COMPRESSED) != 0) return;
  const uint64_t page = sysconf(_SC_PAGESIZE);
  const uint64_t start = round_up(info->file_offset, page);
  const uint64_t end = (info->file_offset + info->size) / page * page;
  // libelf reads a file that it cannot map into the heap, which does not start on a page.
  const bool is_mapped = reinterpret_cast<uintptr_t>(image_.data()) % page == 0;
  if (is_mapped && start < end) madvise(const_cast<char*>(image_.data()) + start, end - start, MADV_DONTNEED);
}

Dwarf* ElfFile::dwarf() const {
  if (dwarf_ || !has_dwarf()) return dwarf_.get();
  if (is_relocatable()) apply_relocations(false);
  for (const Section& section : sections_) unpack_if_zstd(section);
  if (descriptor_ && is_regular_file(path_ + ".dwp")) split_files_ = unpack_dwarf_package(*this, descriptor_.get());
  dwarf_.reset(dwarf_begin_elf(elf_.get(), DWARF_C_READ, nullptr));
  if (!dwarf_) throw damaged(fmt::format("its DWARF cannot be read ({})", dwarf_errmsg(-1)));
  return dwarf_.get();
}

}  // namespace spile::target
