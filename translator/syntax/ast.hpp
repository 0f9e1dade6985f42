// The syntax tree. It is immutable once built, and parts of it may be shared.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/source.hpp"
#include "language/operators.hpp"

namespace spile::ast {

struct Expression;
struct Statement;
using ExpressionPtr = std::shared_ptr<const Expression>;
using StatementPtr = std::shared_ptr<const Statement>;
using Expressions = std::vector<ExpressionPtr>;
/// The keys of an array. A null one is the `*` of a slice.
using Keys = Expressions;

using Literal = std::variant<int64_t, std::string>;
enum class TypeName { unspecified, long_type, string_type };

struct Name {
  std::string text;
  Location where;
};

struct Constant {
  Literal value;
};
struct Variable {
  std::string name;
};
/// `$name`, or `$$name`; the name keeps its dollars.
struct ContextVariable {
  std::string name;
};
struct Unary {
  UnaryOperator op;
  ExpressionPtr operand;
};
struct AddressOf {
  ExpressionPtr operand;
};
struct Binary {
  BinaryOperator op;
  ExpressionPtr left, right;
};
/// `=`, or with `op` a compound assignment.
struct Assignment {
  std::optional<BinaryOperator> op;
  ExpressionPtr target, value;
};
/// `<<<`
struct Sample {
  ExpressionPtr target, value;
};
/// `++` and `--`
struct Step {
  BinaryOperator op;
  bool is_prefix;
  ExpressionPtr target;
};
struct Conditional {
  ExpressionPtr condition, if_true, if_false;
};
struct Index {
  ExpressionPtr base;
  Keys keys;
};
struct Member {
  ExpressionPtr base;
  std::string name;
};
/// The `$` or, if deep, `$$` suffix.
struct Pretty {
  ExpressionPtr operand;
  bool is_deep;
};
struct Membership {
  Keys keys;
  Name array;
  ExpressionPtr histogram;  ///< In place of the array.
};
struct Match {
  ExpressionPtr subject;
  std::string pattern;
  bool is_negated;
};
struct Call {
  std::string name;
  Expressions arguments;
};
/// `@count(x)` and the other @words; the name keeps its @.
struct Operator {
  std::string name;
  Expressions arguments;
};
/// The code between %{ and %}.
struct EmbeddedC {
  std::string code;
  Location where;
};

struct Expression {
  Location where;  ///< Of the operator or name that makes this expression what it is.
  int height = 1;
  std::variant<Constant, Variable, ContextVariable, Unary, AddressOf, Binary, Assignment, Sample, Step, Conditional,
               Index, Member, Pretty, Membership, Match, Call, Operator, EmbeddedC>
      form;

  template <typename Form>
  const Form* as() const {
    return std::get_if<Form>(&form);
  }
};

struct Block {
  std::vector<StatementPtr> statements;
};
struct Evaluate {
  ExpressionPtr expression;
};
struct If {
  ExpressionPtr condition;
  StatementPtr if_true, if_false;  ///< The second may be null.
};
/// `while` too. Any of the expressions may be null.
struct For {
  ExpressionPtr first, condition, step;
  StatementPtr body;
};
struct Sort {
  int column;  ///< 0 is the value, and keys count from 1.
  bool is_descending;
  std::string statistic;  ///< Such as "@sum"; may be empty.
  Expressions arguments;  ///< The statistic's, after the aggregate.
};
struct Foreach {
  std::optional<Name> value;
  std::vector<Name> keys;
  ExpressionPtr collection;  ///< An array's name, or a histogram.
  Keys slice;
  std::optional<Sort> sort;
  ExpressionPtr limit;
  StatementPtr body;
};
struct Try {
  StatementPtr body;
  std::optional<Name> message;
  StatementPtr handler;
};
struct Delete {
  ExpressionPtr target;
};
struct Return {
  ExpressionPtr value;  ///< May be null.
};
enum class Jump { break_loop, continue_loop, next };

struct Statement {
  Location where;
  std::variant<Block, Evaluate, If, For, Foreach, Try, Delete, Return, Jump> form;
};

struct Component {
  std::string name;
  std::optional<Literal> argument;
};

/// Braces are already expanded.
struct ProbePoint {
  Location where;
  std::vector<Component> components;
  bool is_optional = false;
  bool is_sufficient = false;  ///< Implies optional.
  ExpressionPtr condition;
};

struct Probe {
  Location where;
  std::vector<ProbePoint> points;
  StatementPtr body;
};

struct Alias {
  Location where;
  std::vector<ProbePoint> names;
  std::vector<ProbePoint> points;
  StatementPtr prologue, epilogue;  ///< Either may be null.
};

struct Global {
  Name name;
  bool is_private = false;
  TypeName type = TypeName::unspecified;
  bool is_array = false;  ///< Declared so, with % or brackets.
  bool wraps = false;
  std::optional<int64_t> capacity;
  std::optional<Literal> initial_value;
  bool is_per_thread = false;
};

struct Parameter {
  Name name;
  TypeName type = TypeName::unspecified;
};

/// The body of a function that the runtime implements: `@native(attributes)`.
struct Native {
  std::vector<Name> attributes;  ///< Each is `word` or `word = word`.
};

struct Function {
  Name name;
  bool is_private = false;
  TypeName result = TypeName::unspecified;
  std::vector<Parameter> parameters;
  std::optional<int64_t> priority;
  std::variant<StatementPtr, EmbeddedC, Native> body;
};

struct File {
  const SourceFile* source = nullptr;
  std::vector<EmbeddedC> embedded;
  std::vector<Global> globals;
  std::vector<Function> functions;
  std::vector<Alias> aliases;
  std::vector<Probe> probes;
};

}  // namespace spile::ast
