// The syntax tree as script text that parses back to the same tree.
#pragma once

#include <string>

#include "syntax/ast.hpp"

namespace spile::syntax {

std::string print(const ast::File& file);
std::string print(const ast::Expression& expression);
std::string print(const ast::Literal& literal);
/// The dotted name alone, as pp() and pn() give it.
std::string print(const std::vector<ast::Component>& components);
std::string print(const std::vector<ast::ProbePoint>& points);
/// `name:type(parameters)`
std::string print_signature(const ast::Function& function);

}  // namespace spile::syntax
