#include "language/operators.hpp"

#include <array>

namespace spile {
namespace {

// In the order of the enumerations.
constexpr std::array<std::string_view, 4> unary_spellings{"+", "-", "!", "~"};
constexpr std::array<std::string_view, 20> binary_spellings{
    "||", "&&", "|", "^", "&", "<", "<=", ">", ">=", "==", "!=", "<<", ">>", ">>>", ".", "+", "-", "*", "/", "%"};

template <typename Operator, typename Spellings>
std::optional<Operator> find_spelling(const Spellings& spellings, std::string_view text) {
  for (size_t i = 0; i < spellings.size(); i++) {
    if (spellings[i] == text) return static_cast<Operator>(i);
  }
  return std::nullopt;
}

}  // namespace

std::string_view spelling(UnaryOperator op) {
  return unary_spellings[static_cast<size_t>(op)];
}

std::string_view spelling(BinaryOperator op) {
  return binary_spellings[static_cast<size_t>(op)];
}

std::optional<UnaryOperator> unary_operator(std::string_view text) {
  return find_spelling<UnaryOperator>(unary_spellings, text);
}

std::optional<BinaryOperator> binary_operator(std::string_view text) {
  return find_spelling<BinaryOperator>(binary_spellings, text);
}

}  // namespace spile
