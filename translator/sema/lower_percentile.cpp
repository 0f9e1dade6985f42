// @percentile(samples, part[, whole]), and the same as the order of a foreach.
#include <fmt/core.h>

#include "abi/sizes.h"
#include "ir/build.hpp"
#include "sema/lowerer.hpp"

namespace spile::sema {

using ir::Node;

Node Lowerer::millionths(std::span<const ast::ExpressionPtr> fraction) {
  constexpr int64_t percent = 100;
  const int64_t whole = fraction.size() > 1 ? literal_number(*fraction[1]) : percent;
  if (whole < 1 || STP_MILLION % whole != 0) {
    throw Error("bad-percentile", fmt::format("a @percentile cannot be out of {}", whole), fraction[1]->where,
                "use a power of ten, up to a million: the 99.9th is 999, 1000");
  }
  Node part = node(fraction[0]);
  if (part.op != ir::Op::number) return ir::binary(BinaryOperator::multiply, part, ir::number(STP_MILLION / whole));
  if (part.number < 0 || part.number > whole) {
    throw Error("bad-percentile", fmt::format("a @percentile must be from 0 to {}", whole), fraction[0]->where,
                "for the 99.9th, write 999, 1000");
  }
  return ir::number(part.number * (STP_MILLION / whole));
}

void Lowerer::choose_order(const ast::Sort& sort, ir::Loop& loop) {
  loop.column = sort.column;
  loop.is_descending = sort.is_descending;
  loop.statistic = ir::find_statistic(sort.statistic);
  const bool is_percentile = loop.statistic == ir::Statistic::percentile;
  const bool has_right_arguments =
      is_percentile ? !sort.arguments.empty() && sort.arguments.size() <= 2 : sort.arguments.empty();
  if ((!loop.statistic && !sort.statistic.empty()) || !has_right_arguments) {
    throw Error("bad-foreach", fmt::format("foreach cannot sort by {}", sort.statistic),
                "use @count, @sum, @min, @max, @avg, @variance or @percentile(N)");
  }
  if (!is_percentile) return;
  literal_number(*sort.arguments[0]);
  loop.millionths = millionths(sort.arguments).number;
}

}  // namespace spile::sema
