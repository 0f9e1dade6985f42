// The sampler's own thread, which waits for a profiler and serves it. These are for the program's threads to call.
#pragma once

#include <pthread.h>

#include "staprun/sampler/system.hpp"

namespace spile::sampler {

extern Hidden<int(pthread_t*, const pthread_attr_t*, void* (*)(void*), void*)> real_pthread_create;

void start_server();
/// Until it listens. Like the others here, this never waits for a profiler.
void wait_for_server();
/// Ends any session, and returns once the thread has gone. False if it was not running.
bool stop_server(const char* reason = nullptr);
/// Makes a call that needs a process with no threads but the program's own. A session ends there.
template <typename Call>
auto call_alone(const Call& call) {
  const bool was_running = stop_server();
  const auto result = call();
  if (was_running) start_server();
  return result;
}

/// In a forked child, which has no such thread.
void forget_server();

/// Sends the last samples and the final reply, as the process exits.
void finish_session();
/// Around the removal of code, so that its samples go out while it is still there to be named.
void flush_samples();
void note_unmapping();

}  // namespace spile::sampler
