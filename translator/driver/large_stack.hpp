#pragma once

#include <functional>

namespace spile {

/// Runs `work` on a stack that holds the deepest script which the limits allow, whatever `ulimit -s` says.
/// Exceptions pass through.
void run_on_large_stack(const std::function<void()>& work);

}  // namespace spile
