#include "staprun/bpf/kernel.hpp"

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <fcntl.h>
#include <fmt/core.h>

#include <bit>

#include "base/text.hpp"
#include "elf/architecture.hpp"
#include "staprun/bpf/refusals.hpp"

namespace spile::staprun::bpf {
namespace {

constexpr size_t message_bytes = size_t{256} << 10;

int receive(void* receiver, void* record, size_t size) {
  (*static_cast<Kernel::Receiver*>(receiver))({static_cast<const char*>(record), size});
  return 0;
}

/// The verifier takes a format only from a map that nothing can change.
FileDescriptor constant_map(const std::string& text) {
  const bpf_map_create_opts options{.sz = sizeof options, .map_flags = BPF_F_RDONLY_PROG};
  const uint32_t index = 0;
  FileDescriptor map(bpf_map_create(BPF_MAP_TYPE_ARRAY, "spile_format", sizeof index, text.size() + 1, 1, &options));
  if (!map || bpf_map_update_elem(map.get(), &index, text.c_str(), BPF_ANY) != 0 || bpf_map_freeze(map.get()) != 0)
    throw refusal("cannot give the kernel the script's constants");
  return map;
}

}  // namespace

Kernel::Kernel(const portable::Script& script, const Heap& heap, size_t output_bytes, Receiver on_output,
               Receiver on_message)
    : script_(script),
      heap_(heap),
      on_output_(std::move(on_output)),
      on_message_(std::move(on_message)),
      output_(add_ring("spile_output", std::bit_ceil(output_bytes), on_output_)),
      messages_(add_ring("spile_messages", message_bytes, on_message_)),
      symbol_format_(constant_map("%pS")),
      types_(btf__new_empty()) {
  libbpf_set_print(nullptr);
  // The verifier checks a global function once, whoever calls it.
  const int number = btf__add_int(types_, "long", sizeof(int64_t), BTF_INT_SIGNED);
  const int signature = btf__add_func_proto(types_, number);
  btf__add_func_param(types_, "runner", number);
  btf__add_func_param(types_, "piece", number);
  chunk_type_ = btf__add_func(types_, "spile_chunk", BTF_FUNC_GLOBAL, signature);
  callback_type_ = btf__add_func(types_, "spile_hit", BTF_FUNC_STATIC, btf__add_func_proto(types_, number));
  if (btf__load_into_kernel(types_) != 0) throw refusal("cannot describe the script's functions to the kernel");
}

Kernel::~Kernel() {
  btf__free(types_);
  ring_buffer__free(reader_);
}

FileDescriptor Kernel::add_ring(const char* name, size_t bytes, Receiver& receiver) {
  FileDescriptor ring(bpf_map_create(BPF_MAP_TYPE_RINGBUF, name, 0, 0, bytes, nullptr));
  if (!ring) throw refusal("cannot make a buffer for the script's output");
  const bool is_read = reader_ ? ring_buffer__add(reader_, ring.get(), receive, &receiver) == 0
                               : (reader_ = ring_buffer__new(ring.get(), receive, &receiver, nullptr)) != nullptr;
  if (!is_read) throw system_error("cannot read the script's output");
  return ring;
}

void Kernel::drain() {
  ring_buffer__consume(reader_);
}

void Kernel::mask_interrupts_if_possible() {
  const auto save = prototypes_.find("", "bpf_local_irq_save");
  const auto restore = prototypes_.find("", "bpf_local_irq_restore");
  if (!save || !restore) return;
  mask_ = {save->id, restore->id};
  // The first kernel that has them allows no call of a global function between the two.
  const portable::Function nothing{.name = "nothing"};
  try {
    load({.root = &nothing});
  } catch (const Error&) {
    mask_.reset();
  }
}

FileDescriptor Kernel::load(const ProgramPlan& plan) {
  const Memory memory{heap_.map(),          output_.get(), messages_.get(),
                      symbol_format_.get(), heap_.mask(),  target::own_architecture().elf_machine != EM_X86_64};
  const Program program = write_program(script_, plan, heap_, memory, plan.is_long ? std::nullopt : mask_);
  std::vector<bpf_func_info> functions;
  for (const uint32_t start : program.functions)
    functions.push_back(
        {start, static_cast<uint32_t>(functions.size() < Program::first_chunk ? callback_type_ : chunk_type_)});
  const auto load = [&](char* log, size_t log_bytes) {
    bpf_prog_load_opts options{};
    options.sz = sizeof options;
    options.expected_attach_type = plan.attach_type;
    options.prog_btf_fd = btf__fd(types_);
    options.prog_flags = plan.flags;
    options.attach_btf_id = plan.attach_btf_id;
    options.attach_btf_obj_fd = plan.attach_btf_object;
    options.func_info = functions.data();
    options.func_info_cnt = functions.size();
    options.func_info_rec_size = sizeof(bpf_func_info);
    // Only the verdict, and the figures.
    constexpr int statistics = 4;
    options.log_level = statistics;
    options.log_buf = log;
    options.log_size = log_bytes;
    return bpf_prog_load(plan.type, "spile", "GPL", program.code.data(), program.code.size(), &options);
  };
  std::string log(STP_MAX_PAYLOAD, '\0');
  FileDescriptor loaded(load(log.data(), log.size()));
  const int cause = errno;
  log.resize(log.find('\0'));
  if (!environment_variable("SPILE_SHOW_VERIFIER").empty())
    fmt::print(stderr, "{}: {} instructions; {}", plan.root->name, program.code.size(), log);
  if (loaded) {
    programs_.emplace_back(fcntl(loaded.get(), F_DUPFD_CLOEXEC, 0));
    return loaded;
  }
  errno = cause;
  if (log.empty()) throw refusal("cannot load the script");
  if (cause == E2BIG) {
    throw Error("bpf-too-large", "the script is too large for this kernel's BPF verifier",
                "split it into smaller scripts, probe fewer kinds of place, or run it as a module");
  }
  // Lockdown hides this helper from the verifier.
  if (contains(log, "bpf_probe_read_kernel#")) throw locked_down();
  // The reason follows the name of the function that has the fault.
  if (log.starts_with("Validating")) log.erase(0, log.find('\n') + 1);
  throw Error("bpf-refused", fmt::format("the kernel refused the script's BPF: {}", split(log, "\n").front()),
              "on Linux 6.1 or later this is a bug in Spile; run the script as a module meanwhile");
}

uint64_t Kernel::hits_kept_back() const {
  uint64_t count = 0;
  for (const FileDescriptor& program : programs_) {
    bpf_prog_info info{};
    uint32_t size = sizeof info;
    if (bpf_obj_get_info_by_fd(program.get(), &info, &size) == 0) count += info.recursion_misses;
  }
  return count;
}

std::optional<uint32_t> Kernel::run(int program, std::span<const uint64_t> words, std::optional<int> cpu) {
  bpf_test_run_opts options{};
  options.sz = sizeof options;
  options.ctx_in = words.data();
  options.ctx_size_in = words.size_bytes();
  options.flags = cpu ? BPF_F_TEST_RUN_ON_CPU : 0;
  options.cpu = cpu.value_or(0);
  if (bpf_prog_test_run_opts(program, &options) != 0) return std::nullopt;
  return options.retval;
}

}  // namespace spile::staprun::bpf
