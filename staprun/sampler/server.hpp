// The sampler's own thread, which waits for a profiler and serves it. These are for the program's threads to call.
#pragma once

#include <pthread.h>

#include "staprun/sampler/system.hpp"

namespace spile::sampler {

extern Hidden<int(pthread_t*, const pthread_attr_t*, void* (*)(void*), void*)> real_pthread_create;

void start_server();
/// Until it listens, and any profiler that started this program has had its say.
void wait_for_server();
/// Ends any session, and returns once the thread has gone. False if it was not running.
bool stop_server();
/// In a forked child, which has no such thread.
void forget_server();

/// Sends the last samples and the final reply, as the process exits.
void finish_session();
/// Around the removal of code, so that its samples go out while it is still there to be named.
void flush_samples();
void note_unmapping();

}  // namespace spile::sampler
