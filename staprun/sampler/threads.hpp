// What the sampler keeps for each of the program's threads: a record, and stacks on which its signals can do no harm.
#pragma once

#include <pthread.h>

#include <csignal>

#include "staprun/sampler/call_chain.hpp"
#include "staprun/sampler/system.hpp"

namespace spile::sampler {

/// It lies above its stacks, in a mapping of its own. Memory from malloc would give the thread an arena.
struct Thread {
  Thread* next;
  Thread* previous;
  pid_t id;
  pthread_t handle;
  ThreadName name;
  StackRange stack;
  /// The program has given it an alternate stack that cannot hold a signal.
  bool is_cramped;

  /// What a new thread needs of its creator.
  struct Launch {
    void* routine;
    void* argument;
    size_t stack_bytes;
    uint64_t kept_open;
  } launch;

  /// timers.cpp's. The times are the thread's CPU time.
  struct Timing {
    bool is_counted;
    bool has_timer;
    int timer;
    uint64_t started_at;
    std::atomic<uint64_t> signalled_at;
    uint64_t sampled_at;
    uint64_t next_sample_at;
  } timing;
};

/// Null in a thread that the sampler does not know.
extern thread_local constinit Thread* this_thread;

/// Guards the list of threads, and their timers. It holds off signals, so a signal handler may take it.
class ThreadsLock {
 public:
  ThreadsLock();
  ThreadsLock(const ThreadsLock&) = delete;
  ThreadsLock& operator=(const ThreadsLock&) = delete;
  ~ThreadsLock();

 private:
  uint64_t mask_;
};

Thread* first_thread();

/// Null if there is no memory.
Thread* create_thread_record();
void destroy_thread_record(Thread* thread);
/// Makes the record the calling thread's, and starts to time it.
void enter_thread(Thread* thread, StackRange stack);
/// Undoes that, and destroys the record.
void leave_thread();
/// In a forked child.
void forget_other_threads();

void note_thread_name(pthread_t handle, const char* name);
/// Does the work of sigaltstack(), whose caller must not see the sampler's stack.
int change_alternate_stack(const stack_t* wanted, stack_t* old);
/// After mlockall(), so that the sampler's memory does not count against the program's limit.
void unlock_thread_records();

}  // namespace spile::sampler
