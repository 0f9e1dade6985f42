#include "syntax/condition.hpp"

#include <fmt/core.h>

#include <optional>

#include "base/diagnostics.hpp"
#include "base/text.hpp"
#include "language/operators.hpp"

namespace spile::syntax {
namespace {

/// How the left side of a test is compared with the right.
enum class Comparing { numbers, strings, patterns, versions };

struct Operand {
  Comparing comparing;
  std::string text;
  int64_t number = 0;
  Location where;

  bool is_name() const { return comparing == Comparing::patterns || comparing == Comparing::versions; }
};

bool holds(BinaryOperator op, int order) {
  switch (op) {
    case BinaryOperator::less: return order < 0;
    case BinaryOperator::less_equal: return order <= 0;
    case BinaryOperator::greater: return order > 0;
    case BinaryOperator::greater_equal: return order >= 0;
    case BinaryOperator::equal: return order == 0;
    default: return order != 0;
  }
}

/// The same test, with its sides exchanged.
BinaryOperator mirrored(BinaryOperator op) {
  switch (op) {
    case BinaryOperator::less: return BinaryOperator::greater;
    case BinaryOperator::less_equal: return BinaryOperator::greater_equal;
    case BinaryOperator::greater: return BinaryOperator::less;
    case BinaryOperator::greater_equal: return BinaryOperator::less_equal;
    default: return op;
  }
}

class ConditionReader {
 public:
  ConditionReader(std::span<const Token> tokens, const Token& opening, const Environment& environment)
      : rest_(tokens), last_(opening.where), environment_(environment) {}

  bool read() {
    bool any = false;
    do {
      bool all = true;
      do {
        all = read_test() && all;
      } while (accept("&&"));
      any = any || all;
    } while (accept("||"));
    if (!rest_.empty()) fail("expected '&&', '||' or '%?' after the test", rest_.front().where);
    return any;
  }

 private:
  [[noreturn]] static void fail(std::string message, const Location& where, const std::string& hint = {}) {
    throw Error("bad-condition", std::move(message), where,
                hint.empty() ? "a test looks like: kernel_v >= \"6.1\", CONFIG_SMP == \"y\" or $# > 1" : hint);
  }

  const Token& take() {
    if (rest_.empty()) fail("the test ends too soon", last_);
    const Token& token = rest_.front();
    rest_ = rest_.subspan(1);
    last_ = token.where;
    return token;
  }

  bool accept(std::string_view spelling) {
    if (rest_.empty() || !rest_.front().is(spelling)) return false;
    take();
    return true;
  }

  Operand read_name(const Token& token) const {
    const std::string name(token.text());
    if (name == "arch") return {Comparing::patterns, environment_.architecture};
    if (name == "runtime") return {Comparing::patterns, environment_.runtime};
    if (name == "systemtap_privilege") return {Comparing::patterns, environment_.privilege};
    if (name == "systemtap_v") return {Comparing::versions, environment_.language_level};
    if (name == "guru_mode") return {Comparing::numbers, "", environment_.guru_mode ? 1 : 0};
    if (name == "kernel_vr") return {Comparing::versions, environment_.kernel_release()};
    if (name == "kernel_v") {
      const std::string release = environment_.kernel_release();
      return {Comparing::versions, release.substr(0, release.find_first_of("-+"))};
    }
    if (name.starts_with("CONFIG_")) return {Comparing::patterns, environment_.kernel_config(name, token.where)};
    NearNames near(name);
    for (const char* known :
         {"arch", "runtime", "systemtap_privilege", "systemtap_v", "guru_mode", "kernel_vr", "kernel_v"}) {
      near.consider(known);
    }
    fail(fmt::format("a conditional cannot test '{}'", name), token.where, near.hint());
  }

  Operand read_operand() {
    const bool negative = accept("-");
    const Token& token = take();
    Operand operand{Comparing::numbers};
    if (token.kind == TokenKind::string && !negative) {
      operand = {Comparing::strings, string_value(token)};
    } else if (token.kind == TokenKind::word && !negative) {
      operand = read_name(token);
    } else if (const auto number = parse_integer((negative ? "-" : "") + std::string(token.text()))) {
      operand.number = *number;
    } else {
      fail(fmt::format("expected a name, a string or a number, found '{}'", token.text()), token.where);
    }
    operand.where = token.where;
    return operand;
  }

  bool read_test() {
    const Operand left = read_operand();
    const Token& sign = take();
    const std::optional<BinaryOperator> op = binary_operator(sign.text());
    if (!op || !is_comparison(*op)) fail(fmt::format("expected a comparison, found '{}'", sign.text()), sign.where);
    const Operand right = read_operand();
    return right.is_name() && !left.is_name() ? compare(right, mirrored(*op), left) : compare(left, *op, right);
  }

  static bool compare(Operand left, BinaryOperator op, Operand right) {
    const bool tests_equality = op == BinaryOperator::equal || op == BinaryOperator::not_equal;
    // CONFIG_HZ > 100, or > "100". An option that is not set counts as 0.
    if (left.comparing == Comparing::patterns && (right.comparing == Comparing::numbers || !tests_equality)) {
      const std::optional<int64_t> setting = left.text.empty() ? 0 : parse_integer(left.text);
      const std::optional<int64_t> bound =
          right.comparing == Comparing::numbers ? right.number : parse_integer(right.text);
      if (setting && bound) {
        left = {Comparing::numbers, "", *setting};
        right = {Comparing::numbers, "", *bound};
      }
    }
    if ((left.comparing == Comparing::numbers) != (right.comparing == Comparing::numbers)) {
      fail("a test cannot compare a string with a number", right.where);
    }
    if (left.comparing == Comparing::numbers) {
      return holds(op, left.number < right.number ? -1 : static_cast<int>(left.number > right.number));
    }
    if (left.comparing != Comparing::strings && tests_equality) {
      return holds(op, glob_match(right.text, left.text) ? 0 : 1);
    }
    if (left.comparing == Comparing::versions) return holds(op, compare_versions(left.text, right.text));
    return holds(op, left.text.compare(right.text));
  }

  std::span<const Token> rest_;
  Location last_;
  const Environment& environment_;
};

}  // namespace

bool evaluate_condition(std::span<const Token> tokens, const Token& opening, const Environment& environment) {
  return ConditionReader(tokens, opening, environment).read();
}

}  // namespace spile::syntax
