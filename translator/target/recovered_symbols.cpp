#include "target/recovered_symbols.hpp"

#include <bpf/btf.h>

#include <algorithm>
#include <map>
#include <unordered_map>

#include "base/text.hpp"
#include "elf/flat_table.hpp"

namespace spile::target {
namespace {

constexpr uint64_t word_bytes = sizeof(uint64_t);

struct BtfHeader {
  uint32_t magic_and_version, header_bytes, types_offset, types_bytes, names_offset, names_bytes;
};

/// struct kernel_symbol. Each distance counts from its own place.
struct Export {
  int32_t to_value, to_name, to_namespace;
};

struct Extent {
  uint64_t start, size;
};

class Recovery {
 public:
  Recovery(const SymbolTable& code, const ElfFile& file) : code_(code), file_(file) {
    for (size_t i = 0; i < code.size(); i++) {
      if (code[i].kind == SymbolKind::function) functions_.emplace(code[i].address, code[i].name);
    }
    const uint64_t text = code.find("_stext").value_or(Symbol()).address;
    for (const Section& section : file.sections()) {
      const std::string_view bytes = section.is_allocated() ? file.contents(section) : "";
      for (uint64_t at = 0; const auto word = record_at<uint64_t>(bytes, at); at += word_bytes) {
        if (*word >= text) pointers_.emplace_back(*word, section.address + at);
      }
    }
    std::ranges::sort(pointers_);
  }

  std::vector<KernelSymbol> run() {
    for (const Section& section : file_.sections()) {
      if (!section.is_allocated()) continue;
      add_notes(file_.contents(section), section.address);
      add_btf(file_.contents(section), section.address);
      add_exports(file_.contents(section), section.address);
    }
    if (!types_.empty()) add_per_cpu_variables();
    constexpr std::string_view prefix = "__traceiter_";
    for (const Symbol& iterator : code_.matching(std::string(prefix) + "*"))
      add_tracepoint(std::string(iterator.name.substr(prefix.size())), iterator.address);
    add_unprobeable_functions();
    return std::move(found_);
  }

 private:
  void add(std::string name, uint64_t address, char type = 'd') { found_.push_back({address, type, std::move(name)}); }

  void add_bounds(const std::string& name, uint64_t start, uint64_t size) {
    add("__start_" + name, start);
    add("__stop_" + name, start + size);
  }

  uint64_t word_at(uint64_t address) const { return file_.word_at(address).value_or(0); }

  std::vector<uint64_t> pointers_to(uint64_t address) const {
    std::vector<uint64_t> places;
    auto next = std::ranges::lower_bound(pointers_, address, {}, &Pointer::first);
    for (; next != pointers_.end() && next->first == address; ++next) places.push_back(next->second);
    return places;
  }

  /// Only the build ID is needed.
  void add_notes(std::string_view bytes, uint64_t address) {
    constexpr std::string_view header("\4\0\0\0\24\0\0\0\3\0\0\0GNU\0", 16);
    constexpr size_t id_bytes = 20;
    for (size_t at = bytes.find(header); at != std::string_view::npos; at = bytes.find(header, at + 1)) {
      if (!is_in_inner_file(bytes, at)) return add_bounds("notes", address + at, header.size() + id_bytes);
    }
  }

  /// Whether it lies near the start of an ELF file that the kernel carries, such as the vDSO.
  static bool is_in_inner_file(std::string_view bytes, size_t at) {
    constexpr size_t most_bytes = 4096;
    const size_t from = at - std::min(at, most_bytes);
    const size_t start = bytes.substr(from, at - from).rfind(ELFMAG);
    return start != std::string_view::npos && record_at<uint8_t>(bytes, from + start + EI_VERSION) == EV_CURRENT;
  }

  /// The largest, as the kernel may carry BPF programs with BTF of their own.
  void add_btf(std::string_view bytes, uint64_t address) {
    constexpr std::string_view start("\x9f\xeb\1\0\30\0\0\0\0\0\0\0", 12);
    uint64_t best = 0;
    uint64_t best_size = 0;
    for (size_t at = bytes.find(start); at != std::string_view::npos; at = bytes.find(start, at + 1)) {
      const BtfHeader header = record_at<BtfHeader>(bytes, at).value_or(BtfHeader());
      const uint64_t size = uint64_t{header.header_bytes} + header.names_offset + header.names_bytes;
      if (header.names_offset == header.types_bytes && size <= bytes.size() - at && size > best_size)
        std::tie(best, best_size) = std::pair(at, size);
    }
    if (best_size == 0) return;
    add_bounds("BTF", address + best, best_size);
    types_ = bytes.substr(best, best_size);
  }

  /// BTF has their offsets in their section, and any one that is exported tells where that is.
  void add_per_cpu_variables() {
    const std::unique_ptr<btf, void (*)(btf*)> types(btf__new(types_.data(), types_.size()), btf__free);
    const int id = types ? btf__find_by_name_kind(types.get(), ".data..percpu", BTF_KIND_DATASEC) : 0;
    if (id <= 0) return;
    const btf_type* section = btf__type_by_id(types.get(), id);
    std::multimap<std::string, uint64_t> offsets;
    for (const btf_var_secinfo& entry : std::span(btf_var_secinfos(section), btf_vlen(section))) {
      const btf_type* variable = btf__type_by_id(types.get(), entry.type);
      if (const char* name = variable ? btf__name_by_offset(types.get(), variable->name_off) : nullptr)
        offsets.emplace(name, entry.offset);
    }
    std::optional<uint64_t> start;
    for (const KernelSymbol& symbol : found_) {
      if (offsets.count(symbol.name) == 1) start = symbol.address - offsets.extract(symbol.name).mapped();
    }
    if (!start) return;
    for (const auto& [name, offset] : offsets) add(name, *start + offset);
    add("__per_cpu_start", *start);
    add("__per_cpu_end", *start + section->size);
  }

  /// The table reaches from the first entry that names a known function to the last. Those between name variables too.
  void add_exports(std::string_view bytes, uint64_t address) {
    const auto name_in = [&](const Export& entry, uint64_t at) {
      return file_.string_at(address + at + offsetof(Export, to_name) + entry.to_name);
    };
    std::vector<uint64_t> confirmed;
    for (uint64_t at = 0; const auto entry = record_at<Export>(bytes, at); at += alignof(Export)) {
      const auto function = entry->to_value < 0 ? functions_.find(address + at + entry->to_value) : functions_.end();
      if (function != functions_.end() && function->second == name_in(*entry, at)) confirmed.push_back(at);
    }
    if (confirmed.empty()) return;
    const auto is_export = [&](uint64_t at) {
      const std::optional<Export> entry = record_at<Export>(bytes, at);
      return entry && entry->to_name > 0 && is_identifier(name_in(*entry, at));
    };
    uint64_t at = confirmed.front();
    while (is_export(at - sizeof(Export))) at -= sizeof(Export);
    for (; at <= confirmed.back() || is_export(at); at += sizeof(Export)) {
      if (!is_export(at)) continue;
      const Export entry = record_at<Export>(bytes, at).value_or(Export());
      const std::string name(name_in(entry, at));
      add("__ksymtab_" + name, address + at);
      if (!code_.find(name) && !name.starts_with("__tracepoint_")) add(name, address + at + entry.to_value, 'D');
    }
  }

  /// struct tracepoint starts with its name, and a few words later has the function that calls its probes.
  void add_tracepoint(const std::string& name, uint64_t iterator) {
    constexpr uint64_t most_bytes_between = 12 * word_bytes;
    for (const uint64_t place : pointers_to(iterator)) {
      for (uint64_t start = place; place - start <= most_bytes_between; start -= word_bytes) {
        if (file_.string_at(word_at(start)) != name) continue;
        add("__tracepoint_" + name, start, 'D');
        return add_event(name, start);
      }
    }
  }

  /// struct trace_event_call has a list head, its class, and then its tracepoint. The class starts with its system and
  /// its probe, and has its fields just after the function that registers it.
  void add_event(const std::string& name, uint64_t tracepoint) {
    constexpr std::string_view prefix = "trace_event_raw_event_";
    constexpr uint64_t most_bytes_before_fields = 4 * word_bytes;
    const uint64_t registers = code_.find("trace_event_reg").value_or(Symbol()).address;
    for (const uint64_t place : pointers_to(tracepoint)) {
      const uint64_t event_class = word_at(place - word_bytes);
      const auto probe = functions_.find(word_at(event_class + word_bytes));
      if (probe == functions_.end() || !probe->second.starts_with(prefix)) continue;
      const std::string class_name(probe->second.substr(prefix.size()));
      add("event_" + name, place - 3 * word_bytes);
      add("event_class_" + class_name, event_class);
      for (uint64_t at = word_bytes; at <= most_bytes_before_fields; at += word_bytes) {
        if (word_at(event_class + at - word_bytes) == registers)
          add("trace_event_fields_" + class_name, word_at(event_class + at));
      }
    }
  }

  /// A list of functions, with one that every kernel has on it. ftrace's list may have it too, but is far longer.
  void add_unprobeable_functions() {
    std::vector<Extent> lists;
    for (const uint64_t place : pointers_to(code_.find("get_kprobe").value_or(Symbol()).address))
      lists.push_back(list_of_functions_around(place));
    constexpr uint64_t fewest_bytes = 16 * word_bytes;
    std::erase_if(lists, [](const Extent& list) { return list.size < fewest_bytes; });
    if (lists.empty()) return;
    const Extent shortest = std::ranges::min(lists, {}, &Extent::size);
    constexpr uint64_t most_bytes = 2048 * word_bytes;
    if (shortest.size <= most_bytes) add_bounds("kprobe_blacklist", shortest.start, shortest.size);
  }

  Extent list_of_functions_around(uint64_t member) const {
    // kallsyms leaves out code that is neither usual nor for starting up, such as arm64's entry trampolines.
    const uint64_t last_named = code_.find("_etext").value_or(Symbol{.address = member}).address;
    const auto is_function = [&](uint64_t place) {
      const uint64_t address = word_at(place);
      return functions_.contains(address) || (address >= last_named && address < member);
    };
    uint64_t start = member;
    uint64_t end = member;
    while (is_function(start - word_bytes)) start -= word_bytes;
    // The next table, of functions that errors can be injected into, has a number after each.
    const auto starts_next_table = [&](uint64_t place) {
      return !is_function(place + word_bytes) && is_function(place + 2 * word_bytes) &&
             !is_function(place + 3 * word_bytes) && place % (4 * word_bytes) == 0;
    };
    while (is_function(end) && !starts_next_table(end)) end += word_bytes;
    return {start, end - start};
  }

  /// A value, and its place.
  using Pointer = std::pair<uint64_t, uint64_t>;

  const SymbolTable& code_;
  const ElfFile& file_;
  std::unordered_map<uint64_t, std::string_view> functions_;
  std::vector<Pointer> pointers_;
  std::string_view types_;
  std::vector<KernelSymbol> found_;
};

}  // namespace

std::vector<KernelSymbol> recover_data_symbols(const SymbolTable& code, const ElfFile& vmlinux) {
  return Recovery(code, vmlinux).run();
}

}  // namespace spile::target
