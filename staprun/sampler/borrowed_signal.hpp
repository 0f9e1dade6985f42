// The signal that carries samples is only borrowed. The program sees it as untouched, and gets it back by using it.
#pragma once

#include <cstdint>

#include "abi/sampler.h"

namespace spile::sampler {

constexpr const char* signals_in_use_reason =
    "it uses the signals that the sampler needs; set " STP_SIGNAL_VARIABLE " to a free one, from 34 to 64";

/// SIGRTMAX, unless the environment names another.
int default_signal();
/// One that is borrowed, or 0.
int any_borrowed_signal();
/// False if the program uses this signal.
bool borrow_signal(int number);
/// False once the program has taken it back.
bool is_borrowed(int number);

/// The wrappers may be called in signal handlers, where dlsym must not be.
void find_signal_functions();
/// Before the program has blocked it in any thread. With `wants_spare`, and if the environment names none, also borrows
/// SIGVTALRM, at which a debugger does not stop.
void borrow_default_signal(bool wants_spare);
/// Once no timer is running. From then on the wrappers make no system call of their own.
void return_signals();

/// The signals that stayed open when this thread last asked to block them all. A new thread inherits them.
extern thread_local constinit uint64_t kept_open;

/// Meanwhile the thread has the mask that it asked for, which a new program inherits.
class TrueMask {
 public:
  TrueMask();
  TrueMask(const TrueMask&) = delete;
  TrueMask& operator=(const TrueMask&) = delete;
  ~TrueMask();

 private:
  uint64_t closed_;
};

/// For a program that sets an action behind the C library's back.
void surrender_signal(int number);

}  // namespace spile::sampler
