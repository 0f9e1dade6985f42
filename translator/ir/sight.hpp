// What an operation sees, and what a kind of probe may show to a script of --privilege=stapusr.
#pragma once

#include <cstdint>

namespace spile::ir {

/// Each includes those before it.
enum class Sight : uint8_t {
  nothing,
  identity,     ///< Who the current process is.
  own_process,  ///< Its memory and registers.
  kernel,
};

}  // namespace spile::ir
