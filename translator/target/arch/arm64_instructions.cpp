// The instructions of arm64 programs, as far as they steer control or name addresses.
#include <array>
#include <cstring>
#include <set>
#include <utility>

#include "arch/arm64/registers.h"
#include "arch/arm64/uprobe_hazards.h"
#include "target/arch/instruction_sets.hpp"

namespace spile::target {
namespace {

using Kind = Branch::Kind;

constexpr uint64_t instruction_bytes = 4;
constexpr uint64_t page_bytes = 4096;
/// In a field for a register, this is the stack pointer or zero.
constexpr unsigned special_register = 31;
constexpr uint32_t nop = 0xd503201f;
/// What Go assembled for UNDEF before it used udf.
constexpr uint32_t go_undefined = 0xbea71700;
/// How far apart the instructions of one idiom may be scheduled.
constexpr uint64_t idiom_bytes = 8 * instruction_bytes;
/// The architecture promises progress only to much shorter sequences.
constexpr size_t longest_exclusive_sequence = 64;

struct Extent {
  uint64_t start, bytes;
};

class Instruction {
 public:
  /// With too few bytes it is udf.
  Instruction(std::string_view bytes, uint64_t address) : address_(address) {
    if (bytes.size() >= instruction_bytes) std::memcpy(&word_, bytes.data(), instruction_bytes);
  }

  uint32_t word() const { return word_; }
  uint64_t next() const { return address_ + instruction_bytes; }
  unsigned destination() const { return field(0, 5); }
  unsigned source() const { return field(5, 5); }

  bool is_padding() const { return word_ == nop || word_ == 0; }
  bool is_unallocated() const { return is(0x1a000000, 0x02000000) || (is(0x9e000000, 0) && !is_undefined()); }
  bool is_direct_call() const { return is(0xfc000000, 0x94000000); }
  bool copies_link_register() const { return is(0xffffffe0, 0xaa1e03e0); }
  bool is_exclusive_load() const { return is_exclusive() && field(22, 1) == 1; }
  bool is_exclusive_store() const { return is_exclusive() && field(22, 1) == 0; }

  /// Of adr.
  std::optional<uint64_t> near_address() const {
    return is(0x9f000000, 0x10000000) ? std::optional(address_ + distance_of_address()) : std::nullopt;
  }

  /// Of adrp.
  std::optional<uint64_t> page_address() const {
    if (!is(0x9f000000, 0x90000000)) return std::nullopt;
    return address_ / page_bytes * page_bytes + distance_of_address() * page_bytes;
  }

  /// Of an add with no shift.
  std::optional<uint64_t> constant_added() const {
    return is(0xffc00000, 0x91000000) ? std::optional<uint64_t>(field(10, 12)) : std::nullopt;
  }

  /// Whether it adds a register, shifted or extended, to `base`.
  bool adds_index_to(unsigned base) const { return is(0xff000000, 0x8b000000) && source() == base; }

  /// The constant that it loads from beside the code.
  std::optional<Extent> literal() const {
    constexpr std::array<std::array<uint64_t, 4>, 2> sizes{{{4, 8, 4, 0}, {4, 8, 16, 0}}};
    if (!is(0x3b000000, 0x18000000)) return std::nullopt;
    return Extent{target(5, 19), sizes.at(field(26, 1)).at(field(30, 2))};
  }

  bool computes_from_stack_pointer() const { return is_address_arithmetic() && source() == special_register; }

  /// By an add, a move from the frame pointer, or a load that then steps on.
  bool raises_stack_pointer() const {
    if (is_address_arithmetic() && destination() == special_register)
      return source() == STP_FP || (source() == special_register && field(30, 1) == 0);
    return (is(0x3bc00000, 0x28c00000) || is(0x3b600c00, 0x38400400)) && source() == special_register;
  }

  std::optional<Branch> branch() const {
    Branch branch{.address = address_, .next = next(), .refuses_probe = stp_uprobe_is_unsafe(word_) != 0};
    if (is(0x7c000000, 0x14000000)) {
      branch.kind = is_direct_call() ? Kind::call : Kind::jump;
      branch.target = target(0, 26);
    } else if (is(0xff000000, 0x54000000) || is(0x7c000000, 0x34000000)) {
      describe_conditional(branch);
    } else if (is(0xfe000000, 0xd6000000)) {
      describe_through_register(branch);
    } else if (is_undefined() || is(0xffe00000, 0xd4200000) || is(0xffe00000, 0xd4400000)) {
      branch.kind = Kind::stop;
    } else if (constant_added() == 0 && destination() == special_register && source() != STP_FP) {
      branch.kind = Kind::stack_load;
    } else if (!is(0x1c000000, 0x14000000) || is(0xfe000000, 0xd4000000)) {
      // What else is in the class of branches, but for system instructions, is newer than this decoder.
      return std::nullopt;
    }
    return branch;
  }

 private:
  bool is(uint32_t mask, uint32_t value) const { return (word_ & mask) == value; }
  unsigned field(unsigned first, unsigned bits) const { return word_ >> first & ((1U << bits) - 1); }

  uint64_t signed_field(unsigned first, unsigned bits) const {
    const uint64_t sign = uint64_t{1} << (bits - 1);
    return (field(first, bits) ^ sign) - sign;
  }

  uint64_t target(unsigned first, unsigned bits) const {
    return address_ + signed_field(first, bits) * instruction_bytes;
  }

  uint64_t distance_of_address() const { return signed_field(5, 19) * 4 + field(29, 2); }
  bool is_undefined() const { return is(0xffff0000, 0) || word_ == go_undefined; }
  /// casp shares the encoding.
  bool is_exclusive() const { return is(0x3f800000, 0x08000000) && !is(0x80200000, 0x00200000); }
  /// The forms of add and sub that can name the stack pointer.
  bool is_address_arithmetic() const { return is(0xbf800000, 0x91000000) || is(0xbfe00000, 0x8b200000); }

  void describe_conditional(Branch& branch) const {
    const bool tests_flags = field(29, 1) == 0;
    const bool tests_one_bit = field(25, 1) == 1;
    branch.kind = Kind::jump;
    branch.is_conditional = true;
    branch.target = target(5, tests_one_bit ? 14 : 19);
    if (tests_flags) {
      branch.condition = {.code = static_cast<uint8_t>(field(0, 4))};
    } else if (destination() != special_register) {
      const unsigned last_bit = field(31, 1) * 32 + (tests_one_bit ? field(19, 5) : 31);
      branch.condition = {.code = static_cast<uint8_t>(field(24, 1)),
                          .tested = STP_X0 + destination(),
                          .first_bit = static_cast<uint8_t>(tests_one_bit ? last_bit : 0),
                          .last_bit = static_cast<uint8_t>(last_bit)};
    }
  }

  void describe_through_register(Branch& branch) const {
    enum Operation { jump, call, return_ };
    const unsigned operation = field(21, 3);
    const bool checks_pointer = field(11, 1) == 1;
    branch.follows_epilogue = operation == return_;
    if (operation == call) {
      branch.kind = Kind::call;
    } else if (operation == return_ && (checks_pointer || source() == STP_LR)) {
      branch.kind = Kind::return_;
    } else if (operation == jump && source() != special_register) {
      branch.kind = Kind::indirect_jump;
      branch.operand.base = STP_X0 + source();
    }
  }

  uint32_t word_ = 0;
  uint64_t address_;
};

/// A trap between an exclusive load and its store makes the store fail, and the program then tries again. Every way to
/// such a store passes its load, so whatever leads to the store and not to the load lies between them.
bool is_in_exclusive_sequence(const CodeReader& code, uint64_t address) {
  std::vector<uint64_t> reached{address};
  std::set<uint64_t> seen{address};
  for (size_t i = 0; i < reached.size() && i < longest_exclusive_sequence; i++) {
    const Instruction instruction(code(reached[i]), reached[i]);
    if (instruction.is_exclusive_store()) return true;
    if (instruction.is_exclusive_load()) continue;
    const std::optional<Branch> branch = instruction.branch();
    const auto reach = [&](uint64_t next) {
      if (seen.insert(next).second) reached.push_back(next);
    };
    if (!branch || branch->is_conditional) reach(instruction.next());
    if (branch && branch->kind == Kind::jump && branch->target) reach(*branch->target);
  }
  return false;
}

class Decoder {
 public:
  Decoder(std::string_view bytes, uint64_t address)
      : bytes_(bytes),
        code_{.start = address, .end_of_work = address, .starts_instruction = std::vector<bool>(bytes.size())} {}

  std::optional<MachineCode> run() {
    if (code_.start % instruction_bytes != 0 || bytes_.size() % instruction_bytes != 0) return std::nullopt;
    for (uint64_t at = code_.start; code_.holds(at); at += instruction_bytes) {
      if (!literals_.contains(at) && !add(at)) return std::nullopt;
    }
    if (!unexplained_.empty()) return std::nullopt;
    if (has_exclusive_store_) {
      for (Branch& branch : code_.branches)
        branch.refuses_probe |= is_in_exclusive_sequence([&](uint64_t at) { return bytes_at(at); }, branch.address);
    }
    return std::move(code_);
  }

 private:
  std::string_view bytes_at(uint64_t address) const {
    return code_.holds(address) ? bytes_.substr(address - code_.start) : std::string_view();
  }

  Instruction at(uint64_t address) const { return {bytes_at(address), address}; }

  bool add(uint64_t address) {
    const Instruction instruction = at(address);
    code_.starts_instruction[address - code_.start] = true;
    if (const std::optional<Extent> literal = instruction.literal(); literal && !set_aside(*literal)) return false;
    // Go puts a return address in a frame that it makes for its copying loops.
    const std::optional<uint64_t> taken = instruction.near_address();
    if (taken && *taken != code_.start && code_.holds(*taken) && !at(*taken - instruction_bytes).is_direct_call())
      unexplained_.insert(address);
    is_frame_freed_ |= instruction.raises_stack_pointer();
    if (instruction.copies_link_register()) link_copies_.insert(instruction.destination());
    has_exclusive_store_ |= instruction.is_exclusive_store();
    if (const std::optional<Branch> branch = instruction.branch()) add(*branch, instruction.source());
    if (!instruction.is_padding()) code_.end_of_work = instruction.next();
    return !instruction.is_unallocated();
  }

  void add(Branch branch, unsigned source) {
    if (branch.kind == Kind::stack_load && is_new_frame(source, branch.address)) return;
    // A probe there would look for the call by the link register, which may hold something else.
    if (branch.kind == Kind::indirect_jump && link_copies_.contains(source)) branch.kind = Kind::unusual;
    if (branch.kind == Kind::indirect_jump && goes_through_table(source, branch.address))
      branch.kind = Kind::table_jump;
    branch.follows_epilogue |= std::exchange(is_frame_freed_, false) && branch.kind != Kind::call;
    code_.branches.push_back(branch);
  }

  /// False if it has been taken for an instruction.
  bool set_aside(const Extent& literal) {
    for (uint64_t at = literal.start; at - literal.start < literal.bytes; at += instruction_bytes) {
      if (code_.holds(at) && code_.starts_instruction[at - code_.start]) return false;
      literals_.insert(at);
    }
    return true;
  }

  /// The nearest instruction that fits, shortly before the address and with no branch between.
  template <typename Predicate>
  std::optional<uint64_t> find_before(uint64_t address, Predicate fits) const {
    const uint64_t first = code_.branches.empty() ? code_.start : code_.branches.back().next;
    for (uint64_t place = address; place > first && address - place < idiom_bytes;) {
      place -= instruction_bytes;
      if (fits(at(place))) return place;
    }
    return std::nullopt;
  }

  /// Go fills in a large frame through another register, and only then moves the stack pointer.
  bool is_new_frame(unsigned source, uint64_t address) const {
    const auto computes_it = [&](const Instruction& earlier) {
      return earlier.computes_from_stack_pointer() && earlier.destination() == source;
    };
    return find_before(address, computes_it).has_value();
  }

  /// Compilers add an entry of a switch's table to the address of a label, which explains why that was taken.
  bool goes_through_table(unsigned source, uint64_t address) {
    const std::optional<uint64_t> sum =
        find_before(address, [&](const Instruction& earlier) { return earlier.destination() == source; });
    if (!sum) return false;
    const std::optional<uint64_t> label = find_before(*sum, [&](const Instruction& earlier) {
      return earlier.near_address() && at(*sum).adds_index_to(earlier.destination());
    });
    return label && unexplained_.erase(*label) != 0;
  }

  std::string_view bytes_;
  MachineCode code_;
  std::set<uint64_t> literals_;
  /// The instructions that take the address of a part of the code.
  std::set<uint64_t> unexplained_;
  std::set<unsigned> link_copies_;
  bool is_frame_freed_ = false;
  bool has_exclusive_store_ = false;
};

class Arm64Instructions : public InstructionSet {
 public:
  int program_counter() const override { return STP_PC; }

  std::optional<MachineCode> decode_whole(std::string_view bytes, uint64_t address) const override {
    return Decoder(bytes, address).run();
  }

  std::vector<uint64_t> addresses_taken(std::string_view bytes, uint64_t address) const override {
    std::vector<uint64_t> taken;
    std::array<uint64_t, special_register + 1> pages{};
    for (uint64_t offset = 0; offset < bytes.size(); offset += instruction_bytes) {
      const Instruction instruction(bytes.substr(offset), address + offset);
      if (const std::optional<uint64_t> near = instruction.near_address()) taken.push_back(*near);
      if (const std::optional<uint64_t> page = instruction.page_address()) pages.at(instruction.destination()) = *page;
      if (const std::optional<uint64_t> constant = instruction.constant_added())
        taken.push_back(pages.at(instruction.source()) + *constant);
    }
    return taken;
  }

  bool starts_with_nop(std::string_view bytes) const override { return Instruction(bytes, 0).word() == nop; }

  bool may_lose_goroutine(std::string_view /*bytes*/) const override { return false; }

  std::optional<std::string_view> uprobe_hazard(const CodeReader& code, uint64_t address) const override {
    if (address % instruction_bytes != 0) return "has no instruction that starts there";
    if (stp_uprobe_is_unsafe(Instruction(code(address), address).word()) != 0)
      return "has an instruction there that the kernel cannot run under a probe";
    if (is_in_exclusive_sequence(code, address))
      return "is between an exclusive load and its store there, so a probe would make it try for ever";
    return std::nullopt;
  }

  /// As yield, or the check of a signed return address.
  uint64_t idle_bytes(std::string_view bytes) const override {
    return stp_is_refused_hint(Instruction(bytes, 0).word()) != 0 ? instruction_bytes : 0;
  }

  std::optional<std::string_view> stepping_obstacle() const override {
    return "its kernel lets no module see a single step, and kills the program for one that nobody claims";
  }
};

}  // namespace

const InstructionSet& arm64_instructions() {
  static const Arm64Instructions instructions;
  return instructions;
}

}  // namespace spile::target
