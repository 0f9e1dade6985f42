#include "ir/regex.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <optional>

#include "base/diagnostics.hpp"

namespace spile::ir {
namespace {

// A match runs with interrupts off, for a time that grows with both of these.
constexpr size_t max_instructions = 4000;
constexpr size_t max_groups = 64;
constexpr int max_depth = 200;
constexpr int byte_values = 256;

using Op = Regex::Op;

/// An instruction whose targets are relative, so that a piece of code can be copied and moved.
struct Step {
  Op op;
  int first = 0;
  int second = 0;
};
using Code = std::vector<Step>;

int size_of(const Code& code) {
  return static_cast<int>(code.size());
}

void add_byte(Regex::ByteSet& set, int byte) {
  set[byte / 64] |= uint64_t{1} << (byte % 64);
}

class RegexCompiler {
 public:
  explicit RegexCompiler(const std::string& pattern) : regex_{pattern}, rest_(pattern) {}

  Regex compile() {
    Code code = group(0);
    if (!rest_.empty()) fail("this ')' has no '('", "write \\\\) for a parenthesis");
    code.push_back({Op::match});
    for (const Step& step : code) {
      const bool jumps = step.op == Op::split || step.op == Op::jump;
      const int base = jumps ? static_cast<int>(regex_.instructions.size()) : 0;
      regex_.instructions.push_back(
          {step.op, static_cast<uint16_t>(base + step.first), static_cast<uint16_t>(base + step.second)});
    }
    return regex_;
  }

 private:
  [[noreturn]] void fail(const std::string& problem, const std::string& hint) const {
    throw Error("bad-regex",
                fmt::format("bad regular expression, at offset {}: {}", regex_.pattern.size() - rest_.size(), problem),
                hint);
  }

  bool accept(std::string_view text) {
    if (!rest_.starts_with(text)) return false;
    rest_.remove_prefix(text.size());
    return true;
  }

  unsigned char take() {
    const char character = rest_[0];
    rest_.remove_prefix(1);
    return character;
  }

  void append(Code& code, const Code& more) const {
    if (code.size() + more.size() > max_instructions) {
      fail(fmt::format("it needs more than {} instructions", max_instructions), "use smaller counts, or several tests");
    }
    code.insert(code.end(), more.begin(), more.end());
  }

  Code group(int number) {
    Code code{{Op::save, 2 * number}};
    append(code, alternatives());
    append(code, {{Op::save, 2 * number + 1}});
    return code;
  }

  Code alternatives() {
    Code code = sequence();
    while (accept("|")) {
      const Code other = sequence();
      code.insert(code.begin(), {Op::split, 1, size_of(code) + 2});
      code.push_back({Op::jump, size_of(other) + 1});
      append(code, other);
    }
    return code;
  }

  Code sequence() {
    Code code;
    while (!rest_.empty() && rest_[0] != '|' && rest_[0] != ')') append(code, repetitions(atom()));
    return code;
  }

  std::optional<size_t> take_count() {
    std::optional<size_t> count;
    while (!rest_.empty() && std::isdigit(static_cast<unsigned char>(rest_[0])) != 0) {
      count = std::min(count.value_or(0) * 10 + (take() - '0'), max_instructions + 1);
    }
    return count;
  }

  Code repetitions(Code code) {
    while (true) {
      if (accept("*")) {
        code = repeat(code, 0, std::nullopt);
      } else if (accept("+")) {
        code = repeat(code, 1, std::nullopt);
      } else if (accept("?")) {
        code = repeat(code, 0, 1);
      } else if (accept("{")) {
        const std::optional<size_t> least = take_count();
        const std::optional<size_t> most = accept(",") ? take_count() : least;
        if ((!least && !most) || !accept("}") || (most && least > most)) {
          fail("a count must read {N}, {N,} or {N,M}, with N no more than M", "write \\\\{ for a brace");
        }
        code = repeat(code, least.value_or(0), most);
      } else {
        return code;
      }
    }
  }

  Code repeat(const Code& once, size_t least, std::optional<size_t> most) const {
    Code code;
    for (size_t i = 0; i < least; i++) append(code, once);
    if (most) {
      for (size_t left = *most - least; left > 0; left--) {
        append(code, {{Op::split, 1, static_cast<int>(left) * (size_of(once) + 1)}});
        append(code, once);
      }
      return code;
    }
    if (least == 0) {
      code.push_back({Op::split, 1, size_of(once) + 2});
      append(code, once);
    }
    append(code, {{Op::split, -size_of(once), 1}});
    return code;
  }

  Code atom() {
    if (accept("^")) return {{Op::at_start}};
    if (accept("$")) return {{Op::at_end}};
    if (accept("(")) {
      const bool captures = !accept("?:");
      if (captures && regex_.group_count == max_groups)
        fail(fmt::format("it has more than {} groups", max_groups - 1), "use several tests");
      if (++depth_ > max_depth) fail(fmt::format("its groups nest more than {} deep", max_depth), "use several tests");
      Code code = captures ? group(static_cast<int>(regex_.group_count++)) : alternatives();
      depth_--;
      if (!accept(")")) fail("a '(' has no ')'", "close the group, or write \\\\( for a parenthesis");
      return code;
    }
    if (rest_.find_first_of("*+?{") == 0) {
      fail(fmt::format("there is nothing before this '{}' to repeat", rest_[0]),
           "write .* for any text, or put \\\\ before the character to match it");
    }
    Regex::ByteSet set{};
    if (accept(".")) {
      set.fill(~uint64_t{0});
    } else if (accept("[")) {
      set = bracket();
    } else {
      add_byte(set, accept("\\") ? escaped() : take());
    }
    const auto index = std::find(regex_.sets.begin(), regex_.sets.end(), set) - regex_.sets.begin();
    if (static_cast<size_t>(index) == regex_.sets.size()) regex_.sets.push_back(set);
    return {{Op::set, static_cast<int>(index)}};
  }

  unsigned char escaped() {
    if (rest_.empty()) fail("it ends in a backslash", "write \\\\\\\\ for a backslash");
    const unsigned char character = take();
    const size_t control = std::string_view("fnrtv").find(static_cast<char>(character));
    if (control != std::string_view::npos) return "\f\n\r\t\v"[control];
    if (std::isalnum(character) != 0) regex_.needless_escape = static_cast<char>(character);
    return character;
  }

  void add_named_class(Regex::ByteSet& set) {
    static const std::array<std::pair<std::string_view, int (*)(int)>, 12> classes{{{"alnum:]", isalnum},
                                                                                    {"alpha:]", isalpha},
                                                                                    {"blank:]", isblank},
                                                                                    {"cntrl:]", iscntrl},
                                                                                    {"digit:]", isdigit},
                                                                                    {"graph:]", isgraph},
                                                                                    {"lower:]", islower},
                                                                                    {"print:]", isprint},
                                                                                    {"punct:]", ispunct},
                                                                                    {"space:]", isspace},
                                                                                    {"upper:]", isupper},
                                                                                    {"xdigit:]", isxdigit}}};
    for (const auto& [name, includes] : classes) {
      if (!accept(name)) continue;
      for (int byte = 0; byte < byte_values / 2; byte++) {
        if (includes(byte) != 0) add_byte(set, byte);
      }
      return;
    }
    fail("there is no such character class", "use one such as [:alpha:], [:digit:] or [:space:]");
  }

  Regex::ByteSet bracket() {
    Regex::ByteSet set{};
    const bool is_negated = accept("^");
    do {
      if (rest_.empty()) fail("a '[' has no ']'", "close it, or write \\\\[ for a bracket");
      if (rest_.starts_with("[=") || rest_.starts_with("[.")) {
        const std::string closing{rest_[1], ']'};
        if (rest_.find(closing, 2) == 3) {  // In the C locale, [=a=] and [.a.] are just that character.
          add_byte(set, static_cast<unsigned char>(rest_[2]));
          rest_.remove_prefix(3 + closing.size());
          continue;
        }
      }
      if (accept("[:")) {
        add_named_class(set);
        continue;
      }
      const int low = take();
      const bool is_range = rest_.size() > 1 && rest_[1] != ']' && accept("-");
      const int high = is_range ? take() : low;
      if (high < low) fail("a range runs backwards", "put the lower character first");
      for (int byte = low; byte <= high; byte++) add_byte(set, byte);
    } while (!accept("]"));
    if (is_negated) {
      for (uint64_t& word : set) word = ~word;
    }
    return set;
  }

  Regex regex_;
  std::string_view rest_;
  int depth_ = 0;
};

}  // namespace

Regex compile_regex(const std::string& pattern) {
  return RegexCompiler(pattern).compile();
}

}  // namespace spile::ir
