#include "syntax/script_option.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/diagnostics.hpp"
#include "base/text.hpp"
#include "syntax/preprocessor.hpp"

namespace spile::syntax {
namespace {

using Script = std::optional<std::string>;

template <int64_t least, int64_t most = INT32_MAX>
Script number_from(const std::string& value) {
  const std::optional<int64_t> number = contains(value, "0x") ? parse_integer(value) : parse_decimal(value);
  return number && *number >= least && *number <= most ? Script(std::to_string(*number)) : std::nullopt;
}

Script nanoseconds(const std::string& value) {
  constexpr std::array<std::pair<std::string_view, int64_t>, 5> units{
      {{"ns", 1}, {"us", 1'000}, {"ms", 1'000'000}, {"", 1'000'000}, {"s", 1'000'000'000}}};
  const size_t digits = std::min(value.find_first_not_of("0123456789"), value.size());
  const std::optional<int64_t> count = parse_decimal(value.substr(0, digits));
  for (const auto& [suffix, size] : units) {
    if (count && *count >= 0 && *count <= INT64_MAX / size && value.substr(digits) == suffix)
      return std::to_string(*count * size);
  }
  return std::nullopt;
}

Script quoted(const std::string& value) {
  return c_quote(value);
}

Script zero_or_one(const std::string& value) {
  return value == "0" || value == "1" ? Script(value) : std::nullopt;
}

Script as_tokens(const std::string& value) {
  return trim(value).empty() ? std::nullopt : Script(value);
}

constexpr std::array<OptionType, 7> types{{
    {"long", "N", "a whole number", number_from<INT64_MIN, INT64_MAX>},
    {"count", "N", "a whole number from 0 to 2147483647", number_from<0>},
    {"positive", "N", "a whole number from 1 to 2147483647", number_from<1>},
    {"duration", "TIME", "a time such as 500us, 10ms or 2s", nanoseconds},
    {"string", "TEXT", "text", quoted},
    {"flag", nullptr, "no value", zero_or_one},
    {"point", "POINT", "a probe point", as_tokens},
}};

const OptionType* type_named(const Token& word) {
  std::vector<std::string> names;
  for (const OptionType& type : types) {
    if (word.is(type.name)) return &type;
    names.emplace_back(type.name);
  }
  throw Error("bad-option", fmt::format("an option cannot have the type '{}'", word.text()), word.where,
              "use one of " + join(names, ", "));
}

}  // namespace

std::string ScriptOption::flag() const {
  return "--" + replace_all(name, "_", "-");
}

ScriptOption read_option(const Token& keyword, const std::function<std::optional<Token>()>& take) {
  Token token = keyword;
  const auto expect = [&](bool is_there, const char* what) {
    if (is_there) return;
    throw Error("bad-option", fmt::format("expected {} in this {}", what, keyword.text()), token.where,
                fmt::format("write {} NAME:TYPE = DEFAULT, \"HELP\"", keyword.text()));
  };
  const auto advance = [&] {
    const std::optional<Token> next = take();
    expect(next.has_value(), "more");
    return token = *next;
  };

  expect(advance().kind == TokenKind::word && is_identifier(token.text()), "a name");
  ScriptOption option{
      .name = std::string(token.text()), .where = token.where, .is_positional = keyword.is("@argument")};
  expect(!is_builtin_operator("@" + option.name), "a name that is not an operator's");
  expect(advance().is(":"), "':'");
  option.type = type_named(advance());
  expect(option.type->placeholder || !option.is_positional, "a type that has a value");
  if (!option.type->placeholder) option.default_value = "0";
  if (advance().is("=") && option.type->placeholder) {
    const std::string sign = advance().is("-") ? "-" : "";
    if (!sign.empty()) advance();
    option.default_value = sign + (token.kind == TokenKind::string ? string_value(token) : std::string(token.text()));
    expect(token.kind == TokenKind::string || token.kind == TokenKind::number, "a number or a string");
    expect(option.type->to_script(*option.default_value).has_value(), option.type->description);
    advance();
  }
  expect(token.is(","), "','");
  expect(advance().kind == TokenKind::string, "a line of help");
  option.help = string_value(token);
  return option;
}

}  // namespace spile::syntax
