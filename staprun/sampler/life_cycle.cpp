// Follows the program as it starts, makes threads, forks, unloads code and ends.
#include <sched.h>

#include "staprun/sampler/borrowed_signal.hpp"
#include "staprun/sampler/server.hpp"
#include "staprun/sampler/timers.hpp"

namespace spile::sampler {
namespace {

Hidden<pid_t()> real_fork("fork");
Hidden<int(int, int)> real_daemon("daemon");
Hidden<int(void*)> real_dlclose("dlclose");
Hidden<int(int)> real_unshare("unshare");
Hidden<int(int, int)> real_setns("setns");

/// What a new thread needs of its creator. Memory from malloc would give the thread an arena that it may never want.
struct Launch {
  std::atomic<bool> is_taken;
  void* (*routine)(void*);
  void* argument;
  uint64_t seemingly_blocked;
};

constinit std::array<Launch, 1024> launches{};
std::atomic<int> living_threads = 1;
/// Its destructor runs as a thread ends, however it does so.
pthread_key_t end_key;
std::atomic<bool> is_loaded;

void end_thread(void* /*value*/) {
  const SavedErrno saved;
  note_thread_end();
  // Left alone, the server would keep the process alive, and its exit handlers from the program's descriptors.
  if (--living_threads == 0) stop_server();
}

void* launch_thread(void* argument) {
  auto* launch = static_cast<Launch*>(argument);
  void* (*routine)(void*) = launch->routine;
  argument = launch->argument;
  seemingly_blocked = launch->seemingly_blocked;
  launch->is_taken = false;
  pthread_setspecific(end_key, &end_key);
  note_thread_start();
  errno = 0;
  // As a tail call, this leaves no frame of ours in the thread's stacks.
  return routine(argument);
}

void forget_parent() {
  forget_timers();
  forget_server();
  prepare_signals();
  living_threads = 1;
  pthread_setspecific(end_key, &end_key);
}

/// The kernel lets only a process with one thread enter some namespaces.
template <typename Call>
int call_alone(bool must_be_alone, const Call& call) {
  const bool was_running = must_be_alone && stop_server();
  const int result = call();
  if (was_running) start_server();
  return result;
}

__attribute__((constructor)) void load() {
  const SavedErrno saved;
  real_fork.get();
  if (pthread_key_create(&end_key, end_thread) != 0) return;
  pthread_setspecific(end_key, &end_key);
  pthread_atfork(nullptr, nullptr, forget_parent);
  prepare_signals();
  is_loaded = true;
  start_server();
  wait_for_server();
}

__attribute__((destructor)) void unload() {
  finish_session();
}

}  // namespace

SPILE_WRAPPER int pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*routine)(void*),
                                 void* argument) noexcept {
  for (Launch& launch : launches) {
    if (!is_loaded || launch.is_taken || launch.is_taken.exchange(true)) continue;
    launch.routine = routine;
    launch.argument = argument;
    launch.seemingly_blocked = seemingly_blocked;
    living_threads++;
    const int error = real_pthread_create.get()(thread, attributes, launch_thread, &launch);
    if (error == 0) return 0;
    living_threads--;
    launch.is_taken = false;
    return error;
  }
  // The server's next scan will find it.
  return real_pthread_create.get()(thread, attributes, routine, argument);
}

/// A child's server cannot start in a fork handler: an allocator's handler may have yet to release its locks.
SPILE_WRAPPER pid_t fork() noexcept {
  const pid_t child = real_fork.get()();
  if (child == 0 && is_loaded) start_server();
  return child;
}

SPILE_WRAPPER int daemon(int keeps_folder, int keeps_files) noexcept {
  const int result = real_daemon.get()(keeps_folder, keeps_files);
  if (result == 0 && is_loaded) start_server();
  return result;
}

SPILE_WRAPPER int dlclose(void* library) noexcept {
  flush_samples();
  const int result = real_dlclose.get()(library);
  note_unmapping();
  return result;
}

SPILE_WRAPPER int unshare(int flags) noexcept {
  constexpr int for_lone_threads = CLONE_NEWUSER | CLONE_THREAD | CLONE_SIGHAND | CLONE_VM;
  return call_alone((flags & for_lone_threads) != 0, [=] { return real_unshare.get()(flags); });
}

SPILE_WRAPPER int setns(int descriptor, int kinds) noexcept {
  constexpr int for_lone_threads = CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWTIME;
  return call_alone(kinds == 0 || (kinds & for_lone_threads) != 0, [=] { return real_setns.get()(descriptor, kinds); });
}

}  // namespace spile::sampler
