// The signal that carries samples is only borrowed. The program sees it as untouched, and gets it back by using it.
#pragma once

#include <cstdint>

namespace spile::sampler {

/// SIGRTMAX, unless the environment names another.
int default_signal();
/// False if the program uses this signal.
bool borrow_signal(int number);
/// False once the program has taken it back.
bool is_borrowed(int number);

/// Borrows the default signal, before the program has blocked it in any thread. It is called again in a forked child.
void prepare_signals();

/// The signals that this thread asked to block but that stay open. A new thread inherits them.
extern thread_local uint64_t seemingly_blocked;

}  // namespace spile::sampler
