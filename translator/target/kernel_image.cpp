#include "target/kernel_image.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <exception>

#include "base/text.hpp"
#include "elf/debug_file.hpp"
#include "elf/elf_records.hpp"
#include "elf/flat_table.hpp"
#include "target/boot_image.hpp"
#include "target/kallsyms.hpp"
#include "target/packages.hpp"
#include "target/recovered_symbols.hpp"

namespace spile::target {
namespace {

constexpr const char* live_symbols = "/proc/kallsyms";
constexpr const char* live_notes = "/sys/kernel/notes";
constexpr const char* live_btf = "/sys/kernel/btf/vmlinux";
constexpr const char* live_events = "/sys/kernel/tracing/events";

/// The first members of struct trace_event_call. Its class starts with the name of the system.
struct TraceEventCall {
  uint64_t next;
  uint64_t previous;
  uint64_t event_class;
  uint64_t tracepoint;
};

/// Padding before functions, and the strings and checksums of exports: a third of all symbols, and of no use here.
/// Nor are the names by which a hypervisor and the EFI stub, which run outside the kernel, know things.
bool is_clutter(std::string_view name) {
  return name.starts_with("__pfx_") || name.starts_with("__cfi_") || name.starts_with("__kstrtab") ||
         name.starts_with("__crc_") || name.starts_with("__kvm_nvhe_") || name.starts_with("__efistub_");
}

bool is_section_boundary(std::string_view name) {
  const bool is_bound = name.ends_with("_start") || name.ends_with("_end");
  return (name.starts_with("__") && is_bound && (contains(name, "_text_") || contains(name, "_thunk_"))) ||
         name == "_text" || name == "_stext" || name == "_etext" || name == "_sinittext" || name == "_einittext";
}

uint64_t address_in(const std::vector<KernelSymbol>& listed, std::string_view name) {
  const auto found = std::find_if(listed.begin(), listed.end(), [&](const auto& one) { return one.name == name; });
  return found == listed.end() ? 0 : found->address;
}

/// kallsyms has no sizes, so each symbol reaches to the next.
SymbolTable table_of(std::vector<KernelSymbol> listed) {
  std::stable_sort(listed.begin(), listed.end(), [](const auto& a, const auto& b) { return a.address < b.address; });
  std::vector<Symbol> symbols;
  // Some kernels' .data is marked executable, and kallsyms then lists their variables as code.
  const uint64_t data_start = address_in(listed, "_sdata");
  const uint64_t data_end = address_in(listed, "_edata");
  size_t next = 0;
  for (const KernelSymbol& symbol : listed) {
    while (next < listed.size() && listed[next].address <= symbol.address) next++;
    if (is_clutter(symbol.name)) continue;
    SymbolKind kind = contains("tTwW", {&symbol.type, 1}) ? SymbolKind::function : SymbolKind::object;
    if (symbol.address >= data_start && symbol.address <= data_end) kind = SymbolKind::object;
    if (is_section_boundary(symbol.name)) kind = SymbolKind::label;
    const uint64_t size = next < listed.size() ? listed[next].address - symbol.address : 0;
    symbols.push_back(
        {symbol.name, symbol.address, size, kind, std::isupper(static_cast<unsigned char>(symbol.type)) != 0});
  }
  return SymbolTable(std::move(symbols));
}

bool names_its_data(const SymbolTable& symbols) {
  return symbols.find("_sdata").has_value();
}

SymbolTable symbols_of(const ElfFile& vmlinux) {
  std::vector<Symbol> symbols = vmlinux.symbols();
  if (const Section* data = vmlinux.section(".rodata"); data && symbols.empty()) {
    std::vector<KernelSymbol> listed = decode_kallsyms(vmlinux.contents(*data), data->address);
    SymbolTable table = table_of(listed);
    if (listed.empty() || names_its_data(table)) return table;
    std::ranges::move(recover_data_symbols(table, vmlinux), std::back_inserter(listed));
    return table_of(std::move(listed));
  }
  std::erase_if(symbols, [](const Symbol& symbol) { return is_clutter(symbol.name); });
  return SymbolTable(std::move(symbols));
}

/// The bytes between the symbols __start_NAME and __stop_NAME.
std::string_view bounded_part(const SymbolTable& symbols, const ElfFile& vmlinux, const std::string& name) {
  const std::optional<Symbol> start = symbols.find("__start_" + name);
  const std::optional<Symbol> stop = symbols.find("__stop_" + name);
  return start && stop ? vmlinux.bytes_at(start->address).substr(0, stop->address - start->address) : "";
}

/// A flat image has lost its sections, but the kernel keeps the bounds of those that it reads itself.
std::string section_of(const SymbolTable& symbols, const ElfFile& vmlinux, const std::string& name) {
  const Section* section = vmlinux.section("." + name);
  return std::string(section ? vmlinux.contents(*section) : bounded_part(symbols, vmlinux, name));
}

std::vector<uint64_t> unprobeable_functions(const SymbolTable& symbols, const ElfFile& vmlinux) {
  const std::string_view list = bounded_part(symbols, vmlinux, "kprobe_blacklist");
  std::vector<uint64_t> functions;
  for (size_t at = 0; const auto address = record_at<uint64_t>(list, at); at += sizeof(uint64_t))
    functions.push_back(*address);
  std::sort(functions.begin(), functions.end());
  return functions;
}

/// `type` is as an event's format has it, such as "__data_loc u8[]".
void note_field(Tracepoint& tracepoint, std::string_view type, std::string_view name) {
  if (!type.starts_with("__data_loc ") && !type.starts_with("__rel_loc ")) return;
  type.remove_prefix(type.find(' ') + 1);
  const std::string_view element = trim(type.substr(0, type.find('[')));
  if (element != "char") tracepoint.arrays.emplace(name, element);
}

/// The entries of a class's list of fields vary in size between kernels. But each starts with its type and its name,
/// and only the one that ends the list has four zero words in a row.
void read_fields(Tracepoint& tracepoint, const ElfFile& file, uint64_t list) {
  constexpr int words_at_end = 4;
  constexpr uint64_t word_bytes = sizeof(uint64_t);
  for (int zeros = 0; zeros < words_at_end; list += word_bytes) {
    const uint64_t word = file.word_at(list).value_or(0);
    zeros = word == 0 ? zeros + 1 : 0;
    if (word != 0)
      note_field(tracepoint, file.string_at(word), file.string_at(file.word_at(list + word_bytes).value_or(0)));
  }
}

void read_class(Tracepoint& tracepoint, const SymbolTable& symbols, const ElfFile& file, uint64_t event_class) {
  constexpr std::string_view prefix = "event_class_";
  tracepoint.system = file.string_at(file.word_at(event_class).value_or(0));
  for (const Symbol& symbol : symbols.at(event_class)) {
    if (symbol.name.starts_with(prefix)) tracepoint.event_class = symbol.name.substr(prefix.size());
  }
  if (const std::optional<Symbol> list = symbols.find("trace_event_fields_" + tracepoint.event_class))
    read_fields(tracepoint, file, list->address);
}

/// tracefs does not tell an event's class, so this serves only an event that has one to itself, under its own name.
void read_live_format(Tracepoint& tracepoint) {
  constexpr std::string_view prefix = "\tfield:";
  const std::optional<std::string> format =
      try_read_file(fmt::format("{}/{}/{}/format", live_events, tracepoint.system, tracepoint.name));
  if (!format) return;
  tracepoint.event_class = tracepoint.name;
  for (const std::string& line : split(*format, "\n")) {
    if (!line.starts_with(prefix)) continue;
    const std::string field = line.substr(prefix.size(), line.find(';') - prefix.size());
    note_field(tracepoint, field.substr(0, field.rfind(' ')), field.substr(field.rfind(' ') + 1));
  }
}

void add_live_systems(std::vector<Tracepoint>& tracepoints) {
  std::unordered_map<std::string, std::string> systems;
  for (const std::string& system : list_directory(live_events)) {
    for (const std::string& event : list_directory(fmt::format("{}/{}", live_events, system))) systems[event] = system;
  }
  for (Tracepoint& tracepoint : tracepoints) {
    tracepoint.system = systems[tracepoint.name];
    read_live_format(tracepoint);
  }
}

bool is_readable(const std::string& path) {
  return access(path.c_str(), R_OK) == 0;
}

/// A kernel that relocates itself may be linked with 0 in the place of each pointer.
void fill_in_pointers(ElfFile& vmlinux) {
  for (const Section& table : vmlinux.sections()) {
    if (!table.is_allocated()) continue;
    for (const Relocation& relocation : relocations_in(vmlinux, table)) {
      const std::string_view place = vmlinux.bytes_at(relocation.place);
      if (relocation.type != vmlinux.architecture().relative || place.size() < sizeof relocation.addend) continue;
      // The mapping is private, so this changes no file.
      std::memcpy(const_cast<char*>(place.data()), &relocation.addend, sizeof relocation.addend);
    }
  }
}

/// Asks no server.
std::unique_ptr<ElfFile> installed_debug_file(const KernelFiles& files, const std::string& build_id) {
  try {
    auto file = std::make_unique<ElfFile>(files.debug_file());
    return file->build_id() == build_id && !file->contents(".text").empty() ? std::move(file) : nullptr;
  } catch (const Error&) {
    return nullptr;
  }
}

/// A headers package may hold a vmlinux that is only a shell around the BTF.
bool is_whole_kernel(const std::string& path) {
  try {
    return is_readable(path) && !ElfFile(path).contents(".text").empty();
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

std::vector<Tracepoint> tracepoints_in(const SymbolTable& symbols, const ElfFile* file, const std::string& module) {
  const std::string prefix = "__tracepoint_";
  std::vector<Tracepoint> tracepoints;
  for (const Symbol& symbol : symbols.matching(prefix + "*")) {
    Tracepoint tracepoint{"", std::string(symbol.name.substr(prefix.size())), module};
    if (!symbols.find("__traceiter_" + tracepoint.name)) continue;
    for (const Symbol& event : symbols.named("event_" + tracepoint.name)) {
      const auto call = record_at<TraceEventCall>(file ? file->bytes_at(event.address) : "", 0);
      if (call && call->tracepoint == symbol.address) read_class(tracepoint, symbols, *file, call->event_class);
    }
    tracepoints.push_back(std::move(tracepoint));
  }
  return tracepoints;
}

std::string serialize(const std::vector<Tracepoint>& tracepoints) {
  std::string text;
  for (const Tracepoint& tracepoint : tracepoints) {
    std::string arrays;
    for (const auto& [name, type] : tracepoint.arrays) arrays += fmt::format("{}={};", name, type);
    for (const std::string& field :
         {tracepoint.system, tracepoint.name, tracepoint.module, tracepoint.event_class, arrays})
      text.append(field).push_back('\0');
  }
  return text;
}

std::vector<Tracepoint> deserialize_tracepoints(std::string_view text) {
  std::vector<Tracepoint> tracepoints;
  for (size_t at = 0; at < text.size();) {
    Tracepoint& tracepoint = tracepoints.emplace_back();
    std::string arrays;
    for (std::string* field :
         {&tracepoint.system, &tracepoint.name, &tracepoint.module, &tracepoint.event_class, &arrays}) {
      *field = text_at(text, at);
      at += field->size() + 1;
    }
    for (const std::string& array : split(arrays, ";"))
      tracepoint.arrays.emplace(array.substr(0, array.find('=')), array.substr(array.find('=') + 1));
  }
  return tracepoints;
}

KernelImage::KernelImage(KernelFiles files, Workspace workspace)
    : files_(std::move(files)), workspace_(std::move(workspace)) {
  std::vector<std::string> sources = {files_.image()};
  for (const std::string& path : files_.debug_file_candidates()) {
    if (path != files_.build_directory + "/vmlinux") {
      sources.push_back(path);
    } else if (is_whole_kernel(path)) {
      sources.insert(sources.begin(), path);
    }
  }
  // The files of the running kernel's release may be those of a newer build, which waits for a reboot.
  const std::string running_id =
      files_.is_running ? to_hex(build_id_among(try_read_file(live_notes).value_or(""))) : "";
  if (files_.is_running) sources.emplace_back(live_symbols);
  std::exception_ptr first_failure;
  for (const std::string& source : sources) {
    if (!is_readable(source)) continue;
    try {
      load(source);
      if (!running_id.empty() && running_id != build_id_) continue;
      // The debug file has all the symbols that such an image lacks.
      if (const auto whole = names_its_data(symbols_) ? nullptr : installed_debug_file(files_, build_id_))
        load(whole->path());
      return;
    } catch (const Error&) {
      // /proc/kallsyms hides its addresses from most users, which matters less than the image that it stood in for.
      if (!first_failure && (source != live_symbols || is_readable(files_.image())))
        first_failure = std::current_exception();
    }
  }
  if (first_failure) std::rethrow_exception(first_failure);
  throw Error("no-kernel-image",
              fmt::format("cannot read the symbols of kernel {}: {}", files_.release, why_image_is_unreadable(files_)),
              how_to_get_readable_image(files_) + (files_.is_running ? ", or choose another kernel with -r or --vm"
                                                                     : ", or give -r the kernel's build tree"));
}

std::unique_ptr<ElfFile> KernelImage::find_debug_file() const {
  // The running kernel's addresses are not those of link time. Had there been a file, it would be the source.
  if (source_ == live_symbols) return nullptr;
  return target::find_debug_file(build_id_, files_.debug_file_candidates(), files_.root);
}

void KernelImage::load(const std::string& source) {
  source_ = source;
  source_stamp_ = source == live_symbols ? read_file("/proc/sys/kernel/random/boot_id") : file_stamp(source);
  // The running kernel tells its tracepoints' systems only once tracefs is mounted.
  if (source == live_symbols && is_directory(live_events)) source_stamp_ += live_events;
  vmlinux_.reset();
  tables_ = workspace_.cached("kernel-tables-10", {source_, source_stamp_},
                              "reading the symbols of kernel " + files_.release, [this] { return read_tables(); });
  const std::vector<std::string_view> parts = unpack(tables_.bytes());
  symbols_ = SymbolTable(tables_.slice(parts.at(0).data() - tables_.bytes().data(), parts.at(0).size()));
  const std::string_view notes = parts.at(1);
  const std::string_view id = build_id_among(notes);
  const std::optional<Symbol> notes_start = symbols_.find("__start_notes");
  const std::optional<Symbol> text_start = symbols_.find("_stext");
  build_id_ = to_hex(id);
  build_id_offset_ = 0;
  if (!id.empty() && notes_start && text_start) {
    build_id_offset_ = static_cast<int64_t>(notes_start->address - text_start->address) + (id.data() - notes.data());
  }
  unprobeable_ = records_in<uint64_t>(parts.at(2));
  tracepoints_ = parts.at(3);
}

const ElfFile* KernelImage::vmlinux() {
  if (vmlinux_ || source_ == live_symbols) return vmlinux_.get();
  if (source_ == files_.image()) {
    vmlinux_ = std::make_unique<ElfFile>(unpack_boot_image(read_file(source_), source_), source_);
  } else {
    vmlinux_ = std::make_unique<ElfFile>(source_);
  }
  fill_in_pointers(*vmlinux_);
  return vmlinux_.get();
}

std::string KernelImage::read_tables() {
  const ElfFile* file = vmlinux();
  const SymbolTable symbols =
      file ? symbols_of(*file) : table_of(parse_kallsyms_text(try_read_file(live_symbols).value_or("")));
  const std::optional<Symbol> text_start = symbols.find("_stext");
  if (!text_start || text_start->address == 0) {
    throw Error("no-kernel-symbols",
                fmt::format("cannot find the symbols of kernel {} in '{}'", files_.release, source_),
                file ? "the kernel needs CONFIG_KALLSYMS; or give -r its build tree"
                     : "run as root, or choose an installed kernel with -r or --vm");
  }
  std::vector<Tracepoint> tracepoints = tracepoints_in(symbols, file, "");
  if (!file) add_live_systems(tracepoints);
  const std::string notes = file ? section_of(symbols, *file, "notes") : try_read_file(live_notes).value_or("");
  const std::vector<uint64_t> unprobeable = file ? unprobeable_functions(symbols, *file) : std::vector<uint64_t>();
  return pack({symbols.bytes(), notes, bytes_of(unprobeable), serialize(tracepoints)});
}

bool KernelImage::is_marked_unprobeable(uint64_t function) const {
  return std::binary_search(unprobeable_.begin(), unprobeable_.end(), function);
}

Blob KernelImage::btf() {
  return workspace_.cached("kernel-btf-2", {source_, source_stamp_}, "reading the types of kernel " + files_.release,
                           [this] {
                             const ElfFile* file = vmlinux();
                             return file ? section_of(symbols_, *file, "BTF") : try_read_file(live_btf).value_or("");
                           });
}

}  // namespace spile::target
