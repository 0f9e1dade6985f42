// The IR: a typed tree of expressions and structured statements, free of names and of the language's sugar.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "base/source.hpp"
#include "ir/sight.hpp"
#include "language/operators.hpp"

namespace spile {
struct Diagnostic;
}

namespace spile::ir {

/// `unknown` lasts only until type inference.
enum class Type : uint8_t { unknown, none, number, string, aggregate };

/// What an operation does besides giving its value. Dead-code removal, locking and privilege go by these.
enum Effect : unsigned {
  pure = 0,
  may_fail = 1U << 0,
  acts = 1U << 1,  ///< It must run even if its value is not used.
  needs_guru = 1U << 2,
  needs_kernel = 1U << 3,
  speaks_for_script = 1U << 4,  ///< Its error is the script's own message, so a direct call adds no place to it.
};
using Effects = unsigned;

/// What must be there for a native to work, besides a kernel. Each is a bit.
enum Need : unsigned {
  user_files = 1U << 0,  ///< staprun's tables of programs and libraries, with the next three as their parts.
  user_unwinding = 1U << 1,
  user_symbols = 1U << 2,
  user_lines = 1U << 3,
  kernel_lines = 1U << 4,
  match_groups = 1U << 5,
  perf_counter = 1U << 6,  ///< Its first argument names one.
  target_set = 1U << 7,
  stack_store = 1U << 8,
  stack_records = 1U << 9,
  user_places = 1U << 10,    ///< staprun keeps the symbols, to name them later.
  all_registers = 1U << 11,  ///< Not just those of a call's arguments, result and stack.
};
using Needs = unsigned;

/// An operation that the runtime provides, as its declaration gives it.
struct Native {
  std::string name;
  Type result = Type::none;
  std::vector<Type> parameters;
  Effects effects = pure;
  Sight sees = Sight::kernel;
  /// Its first argument chooses the kernel's memory or the current process's, and so what it sees.
  bool takes_space = false;
  Needs needs = 0;
  /// It gives a stack's text, and __cheap_NAME gives a handle for that.
  bool has_cheap_form = false;
  /// The translator made the call, so its name would mean nothing to the user.
  bool is_implicit = false;
};

/// What every back end must provide for itself.
enum class Primitive {
  load,            ///< space, address, size
  store,           ///< space, address, size, value
  load_text,       ///< space, address, limit
  read_register,   ///< index
  write_register,  ///< index, value
  read_argument,   ///< index
  write_argument,  ///< index, value
  site_label,
  site_group,
  emit_event,  ///< As stp_emit_event() takes them.
};

/// See struct stp_anchor, whose fields these are.
struct Anchor {
  enum class Kind { kernel, module, program };
  struct FilePart {
    uint64_t offset, bytes;
    uint32_t crc;
  };
  Kind kind = Kind::kernel;
  std::string image;
  std::string symbol;
  uint64_t layout_checksum = 0;
  std::string data_section;
  int64_t offset_in_section = 0;
  bool is_in_init = false;
  std::string build_id;
  int64_t build_id_offset = 0;
  int64_t text_delta = 0;
  std::vector<FilePart> parts;
};
using AnchorPtr = std::shared_ptr<const Anchor>;

struct Format;
struct Regex;
struct Loop;
struct Histogram;

/// The comments give the operands. `index` is a Node's `number`.
enum class Op : uint8_t {
  // Values
  number,
  string,
  local,       ///< index: the local
  global,      ///< index: the global
  element,     ///< index: the array; keys...
  contains,    ///< index: the array; keys...
  any_key,     ///< The `*` of a slice.
  unary,       ///< index: a UnaryOperator; operand
  binary,      ///< index: a BinaryOperator; left, right
  select,      ///< condition, if true, if false
  or_else,     ///< value, what stands in for it if it fails
  assign,      ///< target, value
  update,      ///< index: a BinaryOperator; target, value
  post_step,   ///< As update, but gives the old value.
  sample,      ///< aggregate, value
  statistic,   ///< index: a Statistic; aggregate, and for a percentile its place in millionths
  bucket,      ///< detail: a Histogram; aggregate, bucket number
  histogram,   ///< index: whether it goes to a string; detail: a Histogram; aggregate
  metric,      ///< index: a MetricStep; a long, a string or an aggregate
  format,      ///< index: whether it goes to a string; detail: a Format; arguments...
  match,       ///< detail: a Regex; subject
  call,        ///< index: the function; arguments...
  native,      ///< detail: a Native; arguments...
  primitive,   ///< index: a Primitive; arguments...
  anchor,      ///< detail: an Anchor
  unresolved,  ///< index: whether --skip-badvars covers it; detail: the Diagnostic to give if it survives, if any

  // Statements. A value is a statement too.
  block,         ///< statements...
  branch,        ///< condition, if true, if false
  loop,          ///< condition, body, step
  each_element,  ///< index: the array; detail: a Loop; body, limit, block of slice keys, block of variables
  each_bucket,   ///< detail: a Histogram; body, limit, aggregate, variable
  attempt,       ///< body, handler, and perhaps a variable for the message
  erase,         ///< target
  break_loop,
  continue_loop,
  leave,          ///< Ends the handler or function; perhaps a value to return.
  decline,        ///< `next` in a function: passes the call to the next overload.
  set_condition,  ///< index: the condition; value
};

enum class Statistic { count, sum, min, max, average, variance, percentile };

/// See abi/metrics.h. A survey gives whether its operand is an aggregate.
enum class MetricStep { survey, value };

struct Node {
  using Detail = std::variant<std::monostate, std::string, std::shared_ptr<const Native>, AnchorPtr,
                              std::shared_ptr<const Format>, std::shared_ptr<const Regex>, std::shared_ptr<const Loop>,
                              std::shared_ptr<const Histogram>, std::shared_ptr<const Diagnostic>>;

  // Out of line: inlining these in every file that moves a Node doubles its compile time.
  Node();
  Node(Op op, Type type, int64_t number = 0, std::vector<Node> operands = {}, Detail detail = {});
  Node(const Node& other);
  Node(Node&& other) noexcept;
  Node& operator=(const Node& other);
  /// Safe when `other` is part of this node.
  Node& operator=(Node&& other) noexcept;
  ~Node();

  size_t index() const { return static_cast<size_t>(number); }
  BinaryOperator binary_operator() const { return static_cast<BinaryOperator>(number); }
  bool is(Primitive primitive) const { return op == Op::primitive && number == static_cast<int64_t>(primitive); }
  const std::string& text() const { return std::get<std::string>(detail); }
  template <typename Kind>
  const Kind& get() const {
    return *std::get<std::shared_ptr<const Kind>>(detail);
  }

  Op op = Op::block;
  Type type = Type::none;
  int64_t number = 0;
  std::vector<Node> operands;
  Detail detail;
  Location where;
};

/// Of a native or a primitive; otherwise null.
const Native* operation_of(const Node& node);

/// Calls `visit` on a node and everything under it, parents first.
template <typename NodeType, typename Visit>
void walk(NodeType& node, const Visit& visit) {
  visit(node);
  for (auto& operand : node.operands) walk(operand, visit);
}

}  // namespace spile::ir
