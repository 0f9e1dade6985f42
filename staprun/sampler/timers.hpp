// A CPU-time timer for each sampled thread, and what happens when one fires.
#pragma once

#include <csignal>

#include "staprun/sampler/options.hpp"
#include "staprun/sampler/sample_queue.hpp"

namespace spile::sampler {

extern SampleQueue samples;

/// For the server's thread. `options` must last until the timers are stopped.
void start_timers(const Options& options, int signal_number);
/// Times a thread that is running already, if the options select it. Returns whether they do.
bool time_thread(pid_t thread);
void forget_ended_threads();
stp_end_reply stop_timers();

/// For the program's own threads, so that even the briefest is sampled and counted.
void note_thread_start();
void note_thread_end();
/// In a forked child, which has none of its parent's timers.
void forget_timers();

/// These two are safe in a signal handler. After the first, no timer fires until they are next started.
void silence_timers();
/// False if the signal is not from one of our timers.
bool take_sample(const siginfo_t& signal, const ucontext_t& context);

}  // namespace spile::sampler
