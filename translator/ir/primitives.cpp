#include <array>

#include "ir/node.hpp"

namespace spile::ir {
namespace {

/// Its parameters are all numbers.
Native primitive(const char* name, Type result, size_t parameter_count, Effects effects, Sight sees) {
  return {.name = name,
          .result = result,
          .parameters = std::vector<Type>(parameter_count, Type::number),
          .effects = effects,
          .sees = sees,
          .is_implicit = true};
}

Native reading_memory(Native operation) {
  operation.takes_space = true;
  return operation;
}

}  // namespace

const Native* operation_of(const Node& node) {
  if (node.op != Op::primitive) return node.op == Op::native ? &node.get<Native>() : nullptr;
  // In the order of Primitive.
  static const std::array primitives{
      reading_memory(primitive("load", Type::number, 3, may_fail, Sight::kernel)),
      primitive("store", Type::number, 4, may_fail | acts | needs_guru, Sight::kernel),
      reading_memory(primitive("load_text", Type::string, 3, may_fail, Sight::kernel)),
      primitive("read_register", Type::number, 1, pure, Sight::own_process),
      primitive("write_register", Type::number, 2, acts | needs_guru, Sight::kernel),
      primitive("read_argument", Type::number, 1, pure, Sight::own_process),
      primitive("write_argument", Type::number, 2, acts | needs_guru, Sight::kernel),
      primitive("site_label", Type::string, 0, pure, Sight::nothing),
      primitive("site_group", Type::string, 0, pure, Sight::nothing),
      Native{.name = "emit", .parameters = {Type::string}, .effects = acts | may_fail, .sees = Sight::nothing}};
  return &primitives.at(node.index());
}

}  // namespace spile::ir
