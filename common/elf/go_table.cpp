#include "elf/go_table.hpp"

#include <elf.h>

#include <algorithm>

#include "elf/elf_records.hpp"
#include "elf/flat_table.hpp"

namespace spile::target {
namespace {

/// In the table's header: the size of the least instruction, which is the unit of lengths, and that of a pointer.
constexpr size_t quantum_field = 6;
constexpr size_t word_size_field = 7;
constexpr size_t header_bytes = 8;
constexpr size_t longest_name = 1 << 16;
constexpr size_t most_inlined_calls = 256;

/// What every format has of runtime._func, after the function's address.
struct Record {
  uint32_t name;
  int32_t argument_bytes;
  uint32_t defer_return;
  uint32_t stack_depths, files, lines;
  uint32_t value_table_count;
  uint32_t unit;
};

/// Go 1.20 put the function's first line before this.
struct RecordEnd {
  uint8_t kind, flags, unused, data_count;
};

/// The second half of a runtime.inlinedCall before Go 1.20, and the middle of one since.
struct InlinedCall {
  uint32_t name;
  uint32_t call_site;  ///< An instruction with the line of the call, from the function's start.
};

template <typename Value>
Value read(std::string_view bytes, uint64_t offset) {
  return record_at<Value>(bytes, offset).value_or(Value{});
}

std::string_view from(std::string_view bytes, uint64_t offset) {
  return bytes.substr(std::min<uint64_t>(offset, bytes.size()));
}

uint64_t read_word(const ElfFile& file, std::string_view bytes, uint64_t offset) {
  return file.architecture().word_bytes == sizeof(uint32_t) ? read<uint32_t>(bytes, offset)
                                                            : read<uint64_t>(bytes, offset);
}

/// Some linkers leave a pointer as 0, and give its value only in a relocation.
template <typename Test>
Relocation find_relocation(const ElfFile& file, const Test& test) {
  for (const Section& table : file.sections()) {
    for (const Relocation& entry : relocations_in(file, table)) {
      if (entry.type == file.architecture().relative && test(entry)) return entry;
    }
  }
  return {};
}

uint64_t pointer_at(const ElfFile& file, uint64_t address) {
  if (const uint64_t value = file.word_at(address).value_or(0)) return value;
  return find_relocation(file, [&](const Relocation& entry) { return entry.place == address; }).addend;
}

/// runtime.firstmoduledata starts with the table's address. 0 if it is not found.
uint64_t find_module_data(const ElfFile& file, uint64_t table) {
  for (const char* name : {".go.module", ".noptrdata"}) {
    const std::string_view data = file.contents(name);
    for (uint64_t at = 0; at < data.size(); at += file.architecture().word_bytes) {
      if (read_word(file, data, at) == table) return file.section(name)->address + at;
    }
  }
  const auto leads_there = [&](const Relocation& entry) { return static_cast<uint64_t>(entry.addend) == table; };
  return find_relocation(file, leads_there).place;
}

}  // namespace

/// Steps through a table that gives a number for each stretch of a function's code.
class GoTable::Values {
 public:
  Values(std::string_view bytes, const Function& function, uint8_t quantum)
      : bytes_(bytes), start_(function.start), end_(function.start), limit_(function.end), quantum_(quantum) {}

  /// Each step moves on, so a damaged table takes no more steps than the function has bytes.
  bool next() {
    const uint32_t change = number();
    const uint64_t length = uint64_t{number()} * quantum_;
    if ((change == 0 && end_ != start_) || length == 0 || end_ >= limit_) {
      bytes_ = {};
      return false;
    }
    value_ += (change >> 1) ^ (0 - (change & 1));
    start_ = end_;
    end_ += std::min<uint64_t>(length, limit_ - end_);
    return true;
  }

  /// -1 if there is none. It only goes forward.
  int32_t at(uint64_t address) {
    while (end_ <= address) {
      if (!next()) return -1;
    }
    return value();
  }

  int32_t value() const { return static_cast<int32_t>(value_); }
  uint64_t start() const { return start_; }
  uint64_t end() const { return end_; }

 private:
  uint32_t number() {
    uint32_t result = 0;
    for (int shift = 0; shift < 32 && !bytes_.empty(); shift += 7) {
      const auto part = static_cast<uint8_t>(bytes_.front());
      bytes_.remove_prefix(1);
      result |= (part & 0x7fU) << shift;
      if ((part & 0x80) == 0) return result;
    }
    return 0;
  }

  std::string_view bytes_;
  uint64_t start_, end_, limit_;
  uint8_t quantum_;
  uint32_t value_ = UINT32_MAX;
};

std::optional<GoTable> GoTable::of(const ElfFile& file) {
  if (!file.section(".go.buildinfo") && !file.section(".gopclntab")) return std::nullopt;
  // A C linker merges the table of a position-independent program into the last of these.
  for (const char* name : {".gopclntab", ".data.rel.ro.gopclntab", ".data.rel.ro"}) {
    const std::string_view bytes = file.contents(name);
    // The magic number's upper bytes, and padding.
    constexpr std::string_view signature("\xff\xff\xff\0\0", 5);
    size_t at = 0;
    constexpr int most_tries = 16;
    for (int tries = 0; tries < most_tries && (at = bytes.find(signature, at + 1)) != std::string_view::npos;) {
      const uint64_t address = file.section(name)->address + at - 1;
      std::optional<GoTable> table = GoTable::at(file, address, 0);
      if (!table) continue;
      tries++;
      table->read_module_data(address);
      if (table->function(0)) return table;
    }
  }
  return std::nullopt;
}

std::optional<GoTable> GoTable::at(const ElfFile& file, uint64_t address, uint64_t text) {
  const std::string_view bytes = file.bytes_at(address);
  GoTable table(file);
  table.format_ = read<Format>(bytes, 0);
  const bool is_oldest = table.format_ == Format::go_1_16;
  if (!is_oldest && table.format_ != Format::go_1_18 && table.format_ != Format::go_1_20) return std::nullopt;
  const size_t word_bytes = file.architecture().word_bytes;
  table.quantum_ = read<uint8_t>(bytes, quantum_field);
  if (table.quantum_ == 0 || read<uint8_t>(bytes, word_size_field) != word_bytes) return std::nullopt;
  size_t word = is_oldest ? 2 : 3;
  for (std::string_view* part : {&table.names_, &table.units_, &table.files_, &table.values_, &table.functions_})
    *part = from(bytes, read_word(file, bytes, header_bytes + word++ * word_bytes));
  constexpr size_t smallest_row = 2 * sizeof(uint32_t);
  table.count_ = std::min<uint64_t>(read_word(file, bytes, header_bytes), table.functions_.size() / smallest_row);
  table.text_ = is_oldest ? 0 : text;
  return table;
}

void GoTable::read_module_data(uint64_t address) {
  if (format_ == Format::go_1_16) return;
  const size_t word_bytes = file_->architecture().word_bytes;
  constexpr size_t text_in_header = 2;
  constexpr size_t text_in_module = 22;
  const size_t function_data_in_module = format_ == Format::go_1_18 ? 38 : 40;
  text_ = pointer_at(*file_, address + header_bytes + text_in_header * word_bytes);
  const uint64_t module = find_module_data(*file_, address);
  if (module == 0) return;
  if (text_ == 0) text_ = pointer_at(*file_, module + text_in_module * word_bytes);
  function_data_ = pointer_at(*file_, module + function_data_in_module * word_bytes);
}

/// A row has a function's address and the offset of its record.
uint64_t GoTable::row_field(uint64_t index, size_t field) const {
  const uint64_t number = 2 * index + field;
  return format_ == Format::go_1_16 ? read_word(*file_, functions_, number * file_->architecture().word_bytes)
                                    : read<uint32_t>(functions_, number * sizeof(uint32_t));
}

uint64_t GoTable::start_of(uint64_t index) const {
  return text_ + row_field(index, 0);
}

std::optional<GoTable::Function> GoTable::function(uint64_t index) const {
  const size_t address_bytes = format_ == Format::go_1_16 ? file_->architecture().word_bytes : sizeof(uint32_t);
  const std::string_view bytes = from(from(functions_, row_field(index, 1)), address_bytes);
  const std::optional<Record> record = record_at<Record>(bytes, 0);
  const uint64_t start = start_of(index);
  const uint64_t end = start_of(index + 1);
  if (index >= count_ || !record || end <= start || end - start > file_->bytes_at(start).size()) return std::nullopt;
  return Function{name_at(record->name), start, end, record->argument_bytes, bytes};
}

std::vector<GoTable::Function> GoTable::functions() const {
  std::vector<Function> found;
  // Functions that shared one long name would fill memory with copies of it.
  size_t name_bytes = 0;
  for (uint64_t index = 0; index < count_ && name_bytes <= names_.size(); index++) {
    const std::optional<Function> next = function(index);
    if (!next) continue;
    name_bytes += next->name.size();
    if (found.empty() || next->start >= found.back().end) found.push_back(*next);
  }
  return found;
}

std::optional<GoTable::Function> GoTable::function_containing(uint64_t address) const {
  uint64_t first = 0;
  for (uint64_t last = count_; first < last;) {
    const uint64_t middle = (first + last) / 2;
    if (start_of(middle + 1) <= address) {
      first = middle + 1;
    } else {
      last = middle;
    }
  }
  const std::optional<Function> found = function(first);
  return found && found->start <= address && address < found->end ? found : std::nullopt;
}

GoTable::Values GoTable::values(const Function& function, uint32_t offset) const {
  return {offset == 0 ? std::string_view() : from(values_, offset), function, quantum_};
}

std::string_view GoTable::name_at(uint32_t offset) const {
  const bool starts_name = offset == 0 || read<char>(names_, offset - 1) == '\0';
  return starts_name ? text_at(from(names_, offset).substr(0, longest_name), 0) : std::string_view();
}

std::string_view GoTable::file_name(const Function& function, int32_t number) const {
  const uint64_t index = uint64_t{read<Record>(function.record, 0).unit} + number;
  const std::optional<uint32_t> offset = record_at<uint32_t>(units_, index * sizeof(uint32_t));
  if (number < 0 || !offset || (*offset != 0 && read<char>(files_, *offset - 1) != '\0')) return {};
  constexpr size_t longest_path = 4096;
  return text_at(from(files_, *offset).substr(0, longest_path), 0);
}

void GoTable::for_each_line(const Function& function, const LineVisitor& visit) const {
  const auto record = read<Record>(function.record, 0);
  Values files = values(function, record.files);
  Values lines = values(function, record.lines);
  for (uint64_t address = function.start;; address = std::min(files.end(), lines.end())) {
    const int32_t file = files.at(address);
    const int32_t line = lines.at(address);
    if (file < 0 || line < 0) return;
    visit(address, file_name(function, file), line);
  }
}

/// The offsets of more tables of values follow these, and then the function's data.
size_t GoTable::fixed_bytes() const {
  return sizeof(Record) + (format_ == Format::go_1_20 ? sizeof(uint32_t) : 0) + sizeof(RecordEnd);
}

std::string_view GoTable::inline_tree(const Function& function) const {
  constexpr size_t tree_among_data = 3;
  if (read<RecordEnd>(function.record, fixed_bytes() - sizeof(RecordEnd)).data_count <= tree_among_data) return {};
  uint64_t data = fixed_bytes() + read<Record>(function.record, 0).value_table_count * sizeof(uint32_t);
  if (format_ == Format::go_1_16) {
    const size_t word_bytes = file_->architecture().word_bytes;
    data += data % word_bytes;
    const uint64_t address = read_word(*file_, function.record, data + tree_among_data * word_bytes);
    return address == 0 ? std::string_view() : file_->bytes_at(address);
  }
  const auto offset = read<uint32_t>(function.record, data + tree_among_data * sizeof(uint32_t));
  return offset == UINT32_MAX || function_data_ == 0 ? std::string_view() : file_->bytes_at(function_data_ + offset);
}

std::vector<GoTable::Place> GoTable::places_at(uint64_t address) const {
  const std::optional<Function> outer = function_containing(address);
  if (!outer) return {};
  const auto record = read<Record>(outer->record, 0);
  const auto place = [&](std::string_view name) {
    return Place{name, file_name(*outer, values(*outer, record.files).at(address)),
                 static_cast<uint32_t>(std::max(0, values(*outer, record.lines).at(address)))};
  };
  constexpr size_t calls_among_tables = 2;
  const uint32_t calls = record.value_table_count > calls_among_tables
                             ? read<uint32_t>(outer->record, fixed_bytes() + calls_among_tables * sizeof(uint32_t))
                             : 0;
  const std::string_view tree = inline_tree(*outer);
  const auto [entry_bytes, call_in_entry] = format_ == Format::go_1_20 ? std::pair(16UL, 4UL) : std::pair(20UL, 12UL);
  std::vector<Place> places;
  // A caller comes before its callees in the tree.
  for (int32_t callee = INT32_MAX; places.size() < most_inlined_calls;) {
    const int32_t index = values(*outer, calls).at(address);
    if (index < 0 || index >= callee) break;
    const std::optional<InlinedCall> call = record_at<InlinedCall>(tree, index * entry_bytes + call_in_entry);
    if (!call || call->call_site >= outer->end - outer->start || name_at(call->name).empty()) break;
    places.push_back(place(name_at(call->name)));
    address = outer->start + call->call_site;
    callee = index;
  }
  places.push_back(place(outer->name));
  return places;
}

std::vector<GoTable::Stretch> GoTable::stack_depths(const Function& function) const {
  // Some assembly has no caller, or switches stacks. Go 1.16 does not mark which.
  constexpr uint8_t is_outermost_or_moves_stack = 3;
  const uint8_t flags = read<RecordEnd>(function.record, fixed_bytes() - sizeof(RecordEnd)).flags;
  const auto record = read<Record>(function.record, 0);
  const bool is_plain = format_ == Format::go_1_16
                            ? file_name(function, values(function, record.files).at(function.start)).ends_with(".go")
                            : (flags & is_outermost_or_moves_stack) == 0;
  if (!is_plain) return {};
  std::vector<Stretch> stretches;
  for (Values depths = values(function, record.stack_depths); depths.next();) {
    stretches.push_back({depths.start(), depths.end(), depths.value()});
  }
  return stretches;
}

}  // namespace spile::target
