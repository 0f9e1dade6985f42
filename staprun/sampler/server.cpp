#include "staprun/sampler/server.hpp"

#include <linux/futex.h>
#include <sched.h>
#include <sys/auxv.h>
#include <sys/prctl.h>

#include <climits>

#include "staprun/sampler/connection.hpp"
#include "staprun/sampler/process.hpp"
#include "staprun/sampler/reports.hpp"

namespace spile::sampler {

Hidden<int(pthread_t*, const pthread_attr_t*, void* (*)(void*), void*)> real_pthread_create("pthread_create");

namespace {

using State = Connection::State;

constexpr int idle_milliseconds = 1000;
/// With the server, which may not be getting any CPU time.
constexpr uint64_t patience = 2 * second;
constexpr size_t server_stack_bytes = size_t{128} * 1024;

/// Null until a profiler comes, so that a program which is never sampled has no memory to lock for it.
std::atomic<Connection*> connection;
std::atomic<const char*> reason_to_stop;
Hidden<size_t(const pthread_attr_t*)> least_stack_bytes("__pthread_get_minstack");
sockaddr_un own_address;
sockaddr_un profiler_address;

pthread_t server;
std::atomic<pid_t> server_id;
/// The process in which the server runs, or 0. A child made without fork() has a copy of it, but no server.
std::atomic<pid_t> served_process;
std::atomic<bool> should_stop;
/// The program's threads take a number, and wait until the server has been round its loop since.
std::atomic<uint32_t> requests;
std::atomic<uint32_t> answers;

State state() {
  return connection ? connection.load()->state() : State::closed;
}

bool open_connection(int descriptor) {
  if (!connection && open_private_queue()) connection = static_cast<Connection*>(map_memory(sizeof(Connection)));
  if (connection) connection.load()->open(descriptor);
  return connection != nullptr;
}

/// From here on the program cannot see, close or inherit this thread's descriptors, nor does this thread hold its.
void take_private_descriptors() {
  if (call_kernel(SYS_close_range, 0, UINT_MAX, CLOSE_RANGE_UNSHARE) == 0) return;
  if (call_kernel(SYS_unshare, CLONE_FILES) != 0) return;
  const long limit = std::min(sysconf(_SC_OPEN_MAX), 65536L);
  for (int descriptor = 0; descriptor < limit; descriptor++) close(descriptor);
}

/// Once a program has been given privileges, its user may no longer look into it.
bool is_trusted(int descriptor) {
  const uid_t user = stp_peer_of(descriptor).uid;
  return user == 0 || (user == geteuid() && user == getuid() && getauxval(AT_SECURE) == 0);
}

int listen_for_profilers() {
  const int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  if (bind(listener, reinterpret_cast<sockaddr*>(&own_address), sizeof own_address) == 0 && listen(listener, 16) == 0) {
    return listener;
  }
  close(listener);
  return -1;
}

void offer_to_profiler() {
  const int descriptor = profiler_address.sun_family == AF_UNIX ? stp_connect_to(profiler_address) : -1;
  if (descriptor < 0) return;
  if (!is_trusted(descriptor) || !open_connection(descriptor)) close(descriptor);
}

void accept_profiler(int listener) {
  const int descriptor = accept4(listener, nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK);
  if (descriptor < 0) return;
  if (state() != State::sampling && is_trusted(descriptor) && open_connection(descriptor)) return;
  std::array<char, 16> refusal;
  const size_t size =
      stp_encode_frame(refusal.data(), refusal.size(), STP_START_PROFILING_REPLY, "", 0, "error", sizeof "error");
  send(descriptor, refusal.data(), size, MSG_NOSIGNAL);
  close(descriptor);
}

void answer(uint32_t request) {
  if (answers.exchange(request) != request) call_kernel(SYS_futex, &answers, FUTEX_WAKE_PRIVATE, INT_MAX);
}

/// What the socket does not take at once is dropped.
void send_the_rest() {
  Connection* session = connection;
  if (!session) return;
  if (state() == State::sampling) session->serve();
  if (state() == State::sampling) session->finish(reason_to_stop);
  if (state() == State::closing) session->serve();
  session->close();
}

void* serve(void* /*argument*/) {
  server_id = gettid();
  call_kernel(SYS_prctl, PR_SET_NAME, "inplace_sampler");
  take_private_descriptors();
  const int listener = listen_for_profilers();
  offer_to_profiler();
  answer(requests);

  while (!should_stop) {
    Connection* session = connection;
    std::array<pollfd, 2> waits{session ? session->wait() : pollfd{-1, 0, 0}, {listener, POLLIN, 0}};
    poll(waits.data(), waits.size(), session && state() == State::sampling ? session->pause_ms() : idle_milliseconds);
    const uint32_t request = requests;
    if (should_stop) break;
    if (session) session->serve();
    if (waits[1].revents != 0) accept_profiler(listener);
    answer(request);
  }
  send_the_rest();
  close(listener);
  // Also answers the requests that are yet to come.
  answer(requests + INT_MAX / 2);
  return nullptr;
}

void wait_for_answer(uint32_t request) {
  const timespec deadline = to_timespec(read_clock(CLOCK_MONOTONIC) + patience);
  for (uint32_t seen = answers; static_cast<int32_t>(request - seen) > 0; seen = answers) {
    const long result =
        call_kernel(SYS_futex, &answers, FUTEX_WAIT_BITSET_PRIVATE, seen, &deadline, nullptr, FUTEX_BITSET_MATCH_ANY);
    if (result != 0 && errno == ETIMEDOUT) return;
  }
}

/// The two share no descriptor, so this knocks as a profiler would. Should that fail, the server soon wakes anyway.
void wake_server() {
  const int descriptor = stp_connect_to(own_address);
  if (descriptor >= 0) close(descriptor);
}

/// For work done in the middle of the program's own call.
class Unnoticed {
 public:
  Unnoticed() { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state_); }
  Unnoticed(const Unnoticed&) = delete;
  Unnoticed& operator=(const Unnoticed&) = delete;
  ~Unnoticed() { pthread_setcancelstate(cancel_state_, nullptr); }

 private:
  SavedErrno errno_;
  int cancel_state_ = 0;
};

bool is_in_session() {
  return (state() == State::sampling || state() == State::closing) && served_process == getpid();
}

}  // namespace

void start_server() {
  if (mode != Mode::serving) return;
  const Unnoticed unnoticed;
  own_address = stp_sampler_socket(getpid());
  if (const char* name = secure_getenv(STP_PROFILER_VARIABLE)) profiler_address = stp_socket_named(name);
  should_stop = false;
  answers = requests++;
  // The program's signals must go to the program's threads. The C library keeps its own two open.
  const uint64_t mask = change_real_mask(SIG_BLOCK, ~(uint64_t{3} << 31));
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  // The program's thread-local variables are taken out of the stack.
  if (least_stack_bytes.get()) {
    pthread_attr_setstacksize(&attributes, least_stack_bytes.get()(&attributes) + server_stack_bytes);
  }
  if (real_pthread_create.get()(&server, &attributes, serve, nullptr) == 0) served_process = getpid();
  pthread_attr_destroy(&attributes);
  change_real_mask(SIG_SETMASK, mask);
}

void wait_for_server() {
  if (served_process == getpid()) wait_for_answer(requests);
}

bool stop_server(const char* reason) {
  if (served_process == 0) return false;
  pid_t process = getpid();
  if (!served_process.compare_exchange_strong(process, 0)) return false;
  const Unnoticed unnoticed;
  reason_to_stop = reason;
  should_stop = true;
  wake_server();
  pthread_join(server, nullptr);
  // The kernel counts a thread for a moment after it has been joined.
  const timespec moment = to_timespec(millisecond / 10);
  const auto lingers = [&] { return call_kernel(SYS_tgkill, process, server_id.load(), 0) == 0; };
  for (int tries = 0; tries < 10'000 && lingers(); tries++) nanosleep(&moment, nullptr);
  return true;
}

void forget_server() {
  served_process = 0;
  if (connection) connection.load()->forget();
}

void finish_session() {
  if (!is_in_session()) return;
  const Unnoticed unnoticed;
  // In this order, the request can only be answered on the way out.
  should_stop = true;
  const uint32_t request = ++requests;
  wake_server();
  wait_for_answer(request);
}

void flush_samples() {
  if (!is_in_session() || reports.backlog() == 0) return;
  const Unnoticed unnoticed;
  const uint32_t request = ++requests;
  wake_server();
  wait_for_answer(request);
}

void note_unmapping() {
  if (connection) connection.load()->note_unmapping();
}

}  // namespace spile::sampler
