#include "platform.hpp"

#include <chrono>
#include <cstring>
#include <thread>
#include <utility>

namespace {

std::vector<std::string> written;

}  // namespace

extern "C" {

const struct stp_script stp_script = {.limits = {.actions = 1000,
                                                 .life_actions = 10000,
                                                 .nesting = 5,
                                                 .string_length = spile::test::string_limit,
                                                 .usual_string_length = spile::test::usual_string_limit,
                                                 .histogram_margin = 2,
                                                 .histogram_width = 50},
                                      .globals = spile::test::tallies.data(),
                                      .global_count = spile::test::tallies.size(),
                                      .share_bytes = size_t{4} * spile::test::room_for_cache,
                                      .stripe_bytes = STP_CACHE_LINE_BYTES,
                                      .regex_instructions = 4001,
                                      .regex_groups = 64,
                                      .gathers = 1,
                                      .keeps_long_strings = 1};

void* stp_platform_allocate(stp_size bytes) {
  // The platform does not zero memory, so nothing may count on it.
  return std::memset(std::malloc(bytes), 0xa5, bytes);
}

void stp_platform_free(void* memory) {
  std::free(memory);
}

stp_size stp_platform_free_memory() {
  return spile::test::machine.free_memory;
}

bool stp_platform_pause(stp_context* /*c*/, void (*work)()) {
  if (spile::test::machine.may_sleep && work) work();
  return spile::test::machine.may_sleep;
}

void stp_platform_request_refill() {
  spile::test::machine.refill_is_requested = true;
}

void stp_platform_run_serial(void (*work)(stp_context*, const void*), const void* argument) {
  stp_context* c = stp_context_create(0);
  work(c, argument);
  stp_context_destroy(c);
}

bool stp_platform_write(stp_context* /*c*/, const char* bytes, stp_u32 length) {
  written.emplace_back(bytes, length);
  return true;
}

void stp_platform_send(stp_message_type /*type*/, const char* payload, stp_u32 length) {
  written.emplace_back(payload, length);
}

void stp_platform_request_exit() {}

// The first page is the only one that faults.
bool stp_platform_load(stp_space /*space*/, void* to, stp_u64 from, stp_size bytes) {
  return from >= 4096 && std::memcpy(to, reinterpret_cast<const void*>(from), bytes) != nullptr;
}

bool stp_platform_store(stp_space /*space*/, stp_u64 to, const void* from, stp_size bytes) {
  return to >= 4096 && std::memcpy(reinterpret_cast<void*>(to), from, bytes) != nullptr;
}

void stp_platform_end_slice(stp_context* /*c*/, bool /*is_first*/) {
  spile::test::machine.slices++;
}

void stp_platform_end_long_hit(stp_context* /*c*/) {}

stp_u64 stp_platform_monotonic_ns() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

stp_u64 stp_platform_realtime_ns() {
  return stp_platform_monotonic_ns();
}

stp_u64 stp_platform_thread() {
  return 1;
}

const char* stp_platform_script_name() {
  return "test";
}
}

namespace spile::test {

Machine machine;

void on_two_cpus(const std::function<void(stp_context*)>& work) {
  stp_context* first = stp_context_create(0);
  stp_context* second = stp_context_create(1);
  stp_lift_budget(first);
  stp_lift_budget(second);
  stp_share_caches_prepare();
  std::thread other(work, second);
  work(first);
  other.join();
  stp_move_shares();
  stp_context_destroy(first);
  stp_context_destroy(second);
}

RuntimeTest::RuntimeTest() : c(stp_context_create(0)) {
  written.clear();
  stp_lift_budget(c);
  machine.slices = 0;
  machine.free_memory = Machine::usual_free_memory;
  machine.may_sleep = true;
  machine.refill_is_requested = false;
}

void RuntimeTest::start_hit() {
  stp_budget_prepare();
  c->probe_type = _STP_PROBE_HANDLER_KPROBE;
  stp_run_handler(c, [](stp_context* /*c*/) {});
  machine.slices = 0;
}

std::vector<std::string>& RuntimeTest::records() {
  return written;
}

std::string RuntimeTest::take_output() {
  stp_flush(c);
  std::string text;
  for (const std::string& record : std::exchange(written, {})) text += record;
  return text;
}

std::string RuntimeTest::take_error() {
  const char* error = std::exchange(c->last_error, nullptr);
  return error ? error : "";
}

}  // namespace spile::test
