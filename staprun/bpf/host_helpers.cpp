#include "staprun/bpf/host_helpers.hpp"

#include <chrono>
#include <cstddef>
#include <cstring>

#include "staprun/bpf/refusals.hpp"

namespace spile::staprun::bpf {

using portable::Op;
namespace reg = portable::reg;

void forward_message(Channels& channels, std::string_view message) {
  if (const std::optional<uint32_t> type = Message{0, std::string(message)}.as<uint32_t>())
    channels.send(*type, message.substr(sizeof *type));
}

uint64_t HostHelpers::run(size_t helper, Interpreter::Arguments arguments) {
  const std::string_view name = portable::helpers.at(helper).name;
  const auto given_bytes = [&] {
    return std::string_view(heap_.bytes(arguments[1]), arguments[2] & STP_BPF_MOST_HELPER_BYTES);
  };
  if (name == "bpf_copy") {
    std::memmove(heap_.bytes(arguments[0]), heap_.bytes(arguments[2]), arguments[1] & STP_BPF_MOST_HELPER_BYTES);
  } else if (name == "bpf_output") {
    channels_.write(given_bytes());
  } else if (name == "bpf_message") {
    forward_message(channels_, given_bytes());
  } else if (name == "bpf_monotonic_ns") {
    return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
  } else if (name == "bpf_ask_host" && arguments[0] == STP_BPF_RUN_IN_KERNEL) {
    run_life_probe_in_kernel(arguments[1], arguments[2]);
  } else if (name == "bpf_ask_host" && arguments[0] == STP_BPF_STACK_OF_THREAD) {
    return thread_stacks_.unwind(static_cast<int64_t>(arguments[1]),
                                 {&heap_.at<uint64_t>(arguments[2]), arguments[3] % UINT8_MAX});
  } else {
    return run_in_kernel(helper, arguments);
  }
  return 0;
}

/// Through a program of its own, so it sees this thread as a module's begin probe sees staprun.
uint64_t HostHelpers::run_in_kernel(size_t helper, Interpreter::Arguments arguments) {
  if (!kernel_) return 0;
  if (result_ == 0) result_ = heap_.allocate(sizeof(uint64_t));
  FileDescriptor& proxy = proxies_[helper];
  if (!proxy) {
    portable::Function root{.name = std::string(portable::helpers.at(helper).name)};
    ProgramPlan plan{.root = &root};
    for (int i = 0; i < static_cast<int>(arguments.size()); i++) {
      plan.words.emplace_back(i, i);
      root.code.push_back({.op = Op::load,
                           .d = static_cast<portable::Register>(reg::a0 + i),
                           .a = reg::runner,
                           .size = sizeof(uint64_t),
                           .number = static_cast<int64_t>(offsetof(stp_runner, words) + i * sizeof(uint64_t))});
    }
    root.code.push_back({.op = Op::helper, .target = static_cast<int64_t>(helper)});
    root.code.push_back(
        {.op = Op::store, .b = reg::a0, .size = sizeof(uint64_t), .number = static_cast<int64_t>(result_)});
    proxy = kernel_->load(plan);
  }
  if (!Kernel::run(proxy.get(), arguments)) throw refusal("cannot run the script's BPF");
  return heap_.at<uint64_t>(result_);
}

void HostHelpers::run_life_probe_in_kernel(uint64_t function, uint64_t argument) {
  FileDescriptor& program = life_programs_[function];
  if (!program) {
    ProgramPlan plan{.root = &script_.functions.at(script_.symbol("stp_bpf_on_life")),
                     .handlers = {0, static_cast<int64_t>(function)},
                     .words = {{0, 0}, {1, 1}},
                     .is_long = true};
    for (const portable::Record& site : script_.sites) {
      if (site.text("family") == "life") plan.handlers.insert(site.number("handler"));
    }
    program = kernel_->load(plan);
  }
  if (!Kernel::run(program.get(), std::array{function, argument})) throw refusal("cannot run the script's BPF");
  kernel_->drain();
}

}  // namespace spile::staprun::bpf
