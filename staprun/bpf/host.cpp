#include "staprun/bpf/host.hpp"

#include <bpf/libbpf.h>
#include <fmt/core.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <fstream>
#include <thread>

#include "abi/sites.h"
#include "base/diagnostics.hpp"
#include "base/text.hpp"
#include "staprun/bpf/kernel_anchors.hpp"
#include "staprun/bpf/probes/pending_calls.hpp"
#include "staprun/bpf/tasks.hpp"
#include "staprun/bpf/viewer.hpp"

namespace spile::staprun::bpf {
namespace {

using namespace std::chrono_literals;

constexpr int tick_milliseconds = 10;
constexpr uint64_t megabyte = 1 << 20;
constexpr uint64_t usual_room_to_grow = 16 * megabyte, usual_output_bytes = 16 * megabyte;
/// For what is allocated after the start, other than arrays.
constexpr uint64_t spare_room = 64 << 10;

uint64_t realtime_offset() {
  const auto since_1970 = std::chrono::system_clock::now().time_since_epoch();
  return std::chrono::nanoseconds(since_1970 - std::chrono::steady_clock::now().time_since_epoch()).count();
}

/// QEMU names its own processor so on x86-64, and on arm64 gives it no implementer.
bool is_emulated() {
  std::string first_processor(1024, '\0');
  std::ifstream("/proc/cpuinfo").read(first_processor.data(), std::ssize(first_processor));
  return contains(first_processor, "QEMU TCG") || contains(first_processor, "CPU implementer\t: 0x00");
}

}  // namespace

Host::Host(portable::Script script, const Options& options, std::vector<Setting> settings, Channels channels)
    : script_(std::move(script)),
      options_(options),
      settings_(std::move(settings)),
      channels_(std::move(channels)),
      heap_(script_),
      helpers_(script_, heap_, channels_),
      interpreter_(script_, heap_, [this](size_t helper, Interpreter::Arguments arguments) {
        return helpers_.run(helper, arguments);
      }) {
  stp_bpf_shared& shared = heap_.shared();
  base_name(options.module).copy(shared.name, sizeof shared.name - 1);
  shared.controller = getpid();
  shared.remote.id = -1;
  shared.cpu_count = std::max(libbpf_num_possible_cpus(), 1);
  shared.runs_life_in_kernel = script_.symbols.count("macro STP_BPF_ALL_IN_KERNEL");
  shared.is_emulated = is_emulated() ? 1 : 0;
  constexpr uint64_t bytes_of_cpu = uint64_t{STP_BPF_RUNNER_BYTES} * STP_BPF_RUNNERS_PER_CPU;
  shared.runners = heap_.allocate(shared.cpu_count * bytes_of_cpu, bytes_of_cpu);
}

void Host::serve() {
  channels_.send(STP_TRANSPORT);
  try {
    for (std::optional<Message> message; !message || message->type != STP_EXIT;) {
      if ((message = channels_.receive(has_begun_ ? tick_milliseconds : -1))) take(*message);
      if (has_begun_) tick();
    }
    if (has_begun_) end();
  } catch (const Error& error) {
    channels_.send(STP_OOB_DATA, render(error.diagnostic(), "ERROR", false));
  }
  if (const std::string warning = images_->close(); !warning.empty()) channels_.warn(warning);
  procfs_->close();
  channels_.send(STP_EXIT);
  families_.clear();
  tasks_.reset();
}

void Host::take(const Message& message) {
  stp_bpf_shared& shared = heap_.shared();
  if (message.type == STP_TZINFO) shared.timezone = message.as<stp_timezone_message>().value_or(shared.timezone);
  if (message.type == STP_REMOTE_ID) shared.remote = message.as<stp_remote_id_message>().value_or(shared.remote);
  if (const auto form = message.as<stp_record_form_message>(); form && message.type == STP_RECORD_FORM)
    shared.record_form = form->form;
  if (const auto request = message.as<stp_start_message>();
      request && message.type == STP_START && !std::exchange(has_started_, true))
    start(*request);
  if (const auto cgroup = message.as<stp_cgroup_message>(); cgroup && message.type == STP_TARGET_CGROUP)
    cgroup_ = cgroup->descriptor;
  if (message.type == STP_INPUT && has_begun_) take_input(message.payload);
  if (message.type == STP_STOP && has_begun_) shared.wants_exit = 1;
}

/// An empty one ends a batch, and is answered by asking for the next.
void Host::take_input(std::string_view payload) {
  if (!payload.empty()) {
    procfs_->take_input(payload[0], payload.substr(1));
  } else if (const char kinds = procfs_->kinds_of_input(); kinds != 0) {
    channels_.send(STP_INPUT, bytes_of(kinds));
  }
}

uint64_t Host::room_to_grow() const {
  if (fact("limits.memory_bytes") != 0) return fact("limits.memory_bytes");
  return usual_room_to_grow;
}

bool Host::prepare() {
  heap_.shared().realtime_offset = realtime_offset();
  heap_.shared().room_to_grow = room_to_grow();
  viewer_ = describe_viewer(script_, heap_, options_.namespaces_pid);
  if (interpreter_.call("stp_bpf_host_equip") == 0) return false;
  for (const Setting& setting : settings_)
    interpreter_.call("stp_bpf_host_set", {script_.symbol("global " + setting.name), heap_.add(setting.value)});
  if (cgroup_ >= 0) describe_cgroup(interpreter_, cgroup_);
  if (interpreter_.call("stp_bpf_host_prepare") == 0) return false;
  // A family's tables are made while the heap can still grow.
  for (const auto& [name, function] : script_.symbols) {
    if (name.starts_with("stp_bpf_on_") && name.ends_with("_prepare") && interpreter_.call(name) == 0)
      throw Error("no-memory", "there is no memory for the probes' tables", "raise -DSTP_MAXMEMORY=KB");
  }
  images_->share_heap(interpreter_.call("stp_bpf_host_room_wanted") + room_for_pending_calls(script_) + spare_room);
  if (options_.pid != 0) images_->remember_mappings_of(options_.pid);
  const uint64_t megabytes =
      options_.buffer_megabytes != 0 ? options_.buffer_megabytes : fact("limits.buffer_megabytes");
  kernel_.emplace(
      script_, heap_, megabytes != 0 ? megabytes * megabyte : usual_output_bytes,
      [this](std::string_view record) { channels_.write(record); },
      [this](std::string_view message) { forward_message(channels_, message); });
  if (interpreter_.call("stp_bpf_host_may_mask_interrupts") != 0) kernel_->mask_interrupts_if_possible();
  helpers_.use(*kernel_);
  find_kernel_anchors(script_, heap_);
  services_.emplace(
      Services{script_, heap_, *kernel_, interpreter_, [this](const std::string& text) { channels_.warn(text); }});
  services_->cgroup = cgroup_;
  tasks_ = follow_tasks(*services_, cgroup_);
  families_ = attach_families(*services_);
  procfs_->attach(*services_);
  kernel_->prototypes() = {};
  return true;
}

void Host::start(stp_start_message message) {
  heap_.shared().target = message.target;
  message.result = -EINVAL;
  try {
    has_begun_ = prepare();
  } catch (const Error& error) {
    channels_.send(STP_OOB_DATA, render(error.diagnostic(), "ERROR", false));
  }
  if (has_begun_) {
    interpreter_.call("stp_bpf_host_begin");
    for (const std::unique_ptr<Family>& family : families_) family->begun();
    message.result = 0;
  }
  channels_.send(STP_START, bytes_of(message));
  if (has_begun_) take_input({});
}

void Host::tick() {
  // What was sent before the request comes before it.
  const bool wants_exit = std::atomic_ref(heap_.shared().wants_exit).load() != 0;
  heap_.shared().realtime_offset = realtime_offset();
  tasks_->tick();
  for (const std::unique_ptr<Family>& family : families_) family->tick();
  for (const std::string& module : forget_departed_modules(script_, heap_))
    channels_.warn(
        fmt::format("module {} was unloaded, and --runtime=bpf will not follow it if it comes back", module));
  images_->tick();
  kernel_->drain();
  if (wants_exit && !std::exchange(has_asked_to_exit_, true)) channels_.send(STP_REQUEST_EXIT);
}

void Host::end() {
  interpreter_.call("stp_bpf_host_stop");
  if (const uint64_t count = kernel_->hits_kept_back(); count != 0)
    channels_.warn(fmt::format("{} probe hits were skipped by the kernel because they interrupted a handler", count));
  for (const std::unique_ptr<Family>& family : families_) family->stop();
  for (uint64_t i = 0; i < uint64_t{heap_.shared().cpu_count} * STP_BPF_RUNNERS_PER_CPU; i++) {
    const std::atomic_ref is_busy(heap_.at<stp_runner>(heap_.shared().runners + i * STP_BPF_RUNNER_BYTES).is_busy);
    while (is_busy.load() != 0) std::this_thread::sleep_for(50us);
  }
  kernel_->drain();
  interpreter_.call("stp_bpf_host_end");
}

}  // namespace spile::staprun::bpf
