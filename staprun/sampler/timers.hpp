// A CPU-time timer for each sampled thread, and what happens when one fires.
#pragma once

#include <csignal>

#include "abi/sampler.h"
#include "staprun/sampler/options.hpp"
#include "staprun/sampler/threads.hpp"

namespace spile::sampler {

/// `options` must last until the timers are stopped.
void start_timers(const Options& options, int signal_number);
stp_end_reply stop_timers();
/// In a forked child, which has none of its parent's timers.
void forget_timers();

/// These three need the ThreadsLock.
void start_timing(Thread& thread);
void stop_timing(Thread& thread);
/// Gives the thread a timer, or takes it away, as its state requires.
void update_timer(Thread& thread);

/// These two are safe in a signal handler. The first is for when the program has taken a signal back.
void change_timer_signal();
/// False if the signal is not from one of our timers. It makes no system call, which a sandbox could forbid.
bool take_sample(const siginfo_t& signal, const ucontext_t& context);

}  // namespace spile::sampler
