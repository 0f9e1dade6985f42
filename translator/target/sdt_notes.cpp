#include "target/sdt_notes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "arch/x86_64/registers.h"
#include "base/text.hpp"
#include "elf/flat_table.hpp"
#include "target/intel_operands.hpp"

namespace spile::target {
namespace {

constexpr uint32_t marker_note_type = 3;
constexpr int64_t vector_register_count = 16;

struct NoteAddresses {
  uint64_t marker;
  uint64_t base;
  uint64_t semaphore;
};

struct RegisterNames {
  int index;
  std::array<std::string_view, 5> names;  ///< Of 64, 32, 16 and 8 bits, then of the second byte.
};

constexpr std::array<RegisterNames, 17> registers = {{
    {STP_RAX, {"rax", "eax", "ax", "al", "ah"}},
    {STP_RBX, {"rbx", "ebx", "bx", "bl", "bh"}},
    {STP_RCX, {"rcx", "ecx", "cx", "cl", "ch"}},
    {STP_RDX, {"rdx", "edx", "dx", "dl", "dh"}},
    {STP_RSI, {"rsi", "esi", "si", "sil"}},
    {STP_RDI, {"rdi", "edi", "di", "dil"}},
    {STP_RBP, {"rbp", "ebp", "bp", "bpl"}},
    {STP_RSP, {"rsp", "esp", "sp", "spl"}},
    {STP_R8, {"r8", "r8d", "r8w", "r8b"}},
    {STP_R9, {"r9", "r9d", "r9w", "r9b"}},
    {STP_R10, {"r10", "r10d", "r10w", "r10b"}},
    {STP_R11, {"r11", "r11d", "r11w", "r11b"}},
    {STP_R12, {"r12", "r12d", "r12w", "r12b"}},
    {STP_R13, {"r13", "r13d", "r13w", "r13b"}},
    {STP_R14, {"r14", "r14d", "r14w", "r14b"}},
    {STP_R15, {"r15", "r15d", "r15w", "r15b"}},
    {STP_RIP, {"rip"}},
}};

/// Hand-written operands may have spaces inside their brackets.
std::vector<std::string> split_operands(std::string_view text) {
  if (std::optional<std::vector<std::string>> converted = operands_from_intel_syntax(text)) return *converted;
  std::string packed;
  bool is_in_brackets = false;
  for (const char c : text) {
    if (c == '(' || c == ')') is_in_brackets = c == '(';
    if (c != ' ' || !is_in_brackets) packed += c;
  }
  return split(packed, " ");
}

class OperandParser {
 public:
  explicit OperandParser(std::string_view text) : whole_(text), rest_(text) {}

  MarkerOperand parse() {
    parse_size();
    if (take("$")) {
      parse_sum();
    } else if (take("%xmm")) {
      operand_.kind = MarkerOperand::Kind::in_vector_register;
      const std::optional<int64_t> number = parse_integer(take_word());
      if (!number || *number >= vector_register_count) throw refusal("a probe sees only %xmm0 to %xmm15");
      operand_.vector_register = static_cast<int>(*number);
    } else if (rest_.starts_with('%') && !rest_.starts_with("%fs:")) {
      operand_.kind = MarkerOperand::Kind::in_register;
      operand_.base = parse_register();
    } else {
      parse_memory();
    }
    if (!rest_.empty()) throw refusal(fmt::format("'{}' is not understood", rest_));
    return operand_;
  }

 private:
  Error refusal(const std::string& why) const {
    return {"bad-marker-operand", fmt::format("cannot read the marker operand '{}': {}", whole_, why),
            "rebuild the program with -DSTAP_SDT_ARG_CONSTRAINT=nr, which keeps operands in general registers"};
  }

  bool take(std::string_view text) {
    if (!rest_.starts_with(text)) return false;
    rest_.remove_prefix(text.size());
    return true;
  }

  std::string_view take_word() {
    size_t length = 0;
    const auto is_word = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '.' || c >= 0x80; };
    while (length < rest_.size() && is_word(rest_[length])) length++;
    const std::string_view word = rest_.substr(0, length);
    rest_.remove_prefix(length);
    return word;
  }

  void parse_size() {
    const size_t end = rest_.find('@');
    if (end == std::string_view::npos || rest_.find_first_not_of("-0123456789f") != end) return;
    std::string_view size = rest_.substr(0, end);
    rest_.remove_prefix(end + 1);
    operand_.is_signed = size.starts_with('-');
    operand_.is_floating = size.ends_with('f');
    if (operand_.is_signed) size.remove_prefix(1);
    if (operand_.is_floating) size.remove_suffix(1);
    if (size != "1" && size != "2" && size != "4" && size != "8") throw refusal("its size is not 1, 2, 4 or 8");
    operand_.size = size[0] - '0';
  }

  RegisterPart parse_register() {
    constexpr std::array<int, 5> widths = {64, 32, 16, 8, 8};
    const std::string_view name = take("%") ? take_word() : "";
    if (name.empty()) throw refusal("a register is missing");
    for (const RegisterNames& entry : registers) {
      for (size_t i = 0; i < widths.size(); i++) {
        if (entry.names[i] == name) return {entry.index, i + 1 == widths.size() ? 8 : 0, widths[i]};
      }
    }
    throw refusal(fmt::format("a probe sees only the general and xmm registers, and %{} is not one", name));
  }

  void parse_sum() {
    bool is_negative = take("-");
    do {
      const std::string_view word = take_word();
      if (word.empty()) throw refusal("a number or a symbol is missing");
      if (const std::optional<int64_t> number = parse_integer(word)) {
        const auto term = static_cast<uint64_t>(*number);
        operand_.offset = static_cast<int64_t>(static_cast<uint64_t>(operand_.offset) + (is_negative ? -term : term));
      } else if (is_negative || !operand_.symbol.empty() || std::isdigit(static_cast<unsigned char>(word[0])) != 0) {
        throw refusal(fmt::format("'{}' cannot be added to an address", word));
      } else {
        operand_.symbol = word;
        if (operand_.is_thread_local && !take("@tpoff") && !take("@TPOFF"))
          throw refusal("its symbol is not thread-local");
      }
      is_negative = take("+-") || take("-");
    } while (is_negative || take("+"));
  }

  void parse_memory() {
    operand_.kind = MarkerOperand::Kind::in_memory;
    operand_.is_thread_local = take("%fs:");
    if (!rest_.starts_with('(')) parse_sum();
    if (!take("(")) return;
    if (!rest_.starts_with(',')) operand_.base = parse_register();
    if (take(",")) operand_.index = parse_register();
    if (take(",")) {
      const std::string_view scale = take_word();
      if (scale != "1" && scale != "2" && scale != "4" && scale != "8") throw refusal("its scale is not 1, 2, 4 or 8");
      operand_.scale = scale[0] - '0';
    }
    if (!take(")")) throw refusal("a ')' is missing");
    // With a symbol, %rip only says how the instruction would encode the symbol's address.
    if (operand_.base && operand_.base->index == STP_RIP) {
      if (operand_.symbol.empty()) throw refusal("it counts from an instruction that is not there");
      operand_.base.reset();
    }
  }

  std::string_view whole_;
  std::string_view rest_;
  MarkerOperand operand_;
};

}  // namespace

std::vector<Marker> markers_in(const ElfFile& file) {
  bool is_whole = true;
  const std::vector<ElfNote> notes = parse_notes(file.contents(".note.stapsdt"), &is_whole);
  if (!is_whole) throw file.damaged("its marker notes are cut short");
  const Section* base = file.section(".stapsdt.base");
  const uint64_t code_start = file.section(".text") ? file.section(".text")->address : 0;
  std::vector<Marker> markers;
  for (const ElfNote& note : notes) {
    if (note.owner != "stapsdt" || note.type != marker_note_type) continue;
    const std::optional<NoteAddresses> addresses = record_at<NoteAddresses>(note.contents, 0);
    std::array<std::string_view, 3> texts;
    size_t at = sizeof(NoteAddresses);
    for (std::string_view& text : texts) {
      text = text_at(note.contents, at);
      at += text.size() + 1;
    }
    if (!addresses || at > note.contents.size()) throw file.damaged("a marker note is cut short");
    // A tool that moves the file after linking does not update the notes.
    const uint64_t moved = base ? base->address - addresses->base : 0;
    // The linker leaves the notes of code that it dropped: at 0 or, with lld, at their offsets in that code.
    const Section* holder = file.section_at(addresses->marker + moved);
    if (addresses->marker == 0 || (addresses->marker < code_start && (!holder || !holder->is_code()))) continue;
    markers.push_back({std::string(texts[0]), std::string(texts[1]), addresses->marker + moved,
                       addresses->semaphore == 0 ? 0 : addresses->semaphore + moved, split_operands(texts[2])});
  }
  return markers;
}

bool is_register_name(std::string_view name) {
  const auto has_name = [&](const RegisterNames& entry) {
    return std::find(entry.names.begin(), entry.names.end(), name) != entry.names.end();
  };
  if (name.starts_with("xmm")) return parse_integer(name.substr(3)).has_value();
  return !name.empty() && std::any_of(registers.begin(), registers.end(), has_name);
}

MarkerOperand parse_marker_operand(std::string_view text) {
  return OperandParser(text).parse();
}

}  // namespace spile::target
