// print(array) and @count(array). Whether a global is an array is known only once the whole script is lowered.
#pragma once

#include "ir/program.hpp"

namespace spile::sema {

/// A global by its bare name, in a place that suits an array and a scalar alike.
ir::Node global_of_any_shape(size_t global, const Location& where);
/// Turns the prints and counts of those that proved to be arrays into the forms of ir/whole_arrays.hpp.
void settle_whole_arrays(ir::Program& program, Diagnostics& diagnostics);

}  // namespace spile::sema
