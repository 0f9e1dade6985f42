// `function f(...) @native(...)`, which says all that the translator and staprun know of a function of the runtime.
#pragma once

#include "ir/program.hpp"
#include "library/library.hpp"

namespace spile::sema {

/// Throws if the declaration is wrong.
std::shared_ptr<const ir::Native> declare_native(const ast::Function& function);
/// Gives each call that ir::call_native() made its declaration.
void declare_implicit_natives(ir::Program& program, library::Library& library);

}  // namespace spile::sema
