#include "staprun/bpf/thread_stacks.hpp"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <unistd.h>

#include <algorithm>
#include <climits>

#include "staprun/bpf/instructions.hpp"
#include "staprun/bpf/refusals.hpp"

namespace spile::staprun::bpf {
namespace {

using I = Instructions;

/// All of a program's own stack.
constexpr int64_t most_bytes = 512;
/// In struct bpf_iter__task, and in its bpf_iter_meta.
constexpr int64_t meta_member = 0, task_member = 8, output_member = 0;

FileDescriptor load_iterator() {
  constexpr int context = BPF_REG_6;
  Instructions out;
  const I::Label done = out.new_label();
  const auto point_to_frames = [&] {
    out.move(BPF_REG_2, BPF_REG_10);
    out.compute(BPF_ADD, BPF_REG_2, I::number(-most_bytes));
    out.set(BPF_REG_3, most_bytes);
  };
  out.move(context, BPF_REG_1);
  out.load(BPF_REG_1, context, task_member);
  out.jump_if(BPF_JEQ, BPF_REG_1, I::number(0), done);
  point_to_frames();
  out.set(BPF_REG_4, 0);
  out.call_kernel(BPF_FUNC_get_task_stack);
  out.load(BPF_REG_1, context, meta_member);
  out.load(BPF_REG_1, BPF_REG_1, output_member);
  point_to_frames();
  out.call_kernel(BPF_FUNC_seq_write);
  out.place(done);
  out.set(BPF_REG_0, 0);
  out.exit();
  const std::vector<bpf_insn> code = out.finish();

  bpf_prog_load_opts options{};
  options.sz = sizeof options;
  options.expected_attach_type = BPF_TRACE_ITER;
  options.attach_btf_id = libbpf_find_vmlinux_btf_id("task", BPF_TRACE_ITER);
  FileDescriptor program(bpf_prog_load(BPF_PROG_TYPE_TRACING, "spile", "GPL", code.data(), code.size(), &options));
  if (!program) throw refusal("cannot find the stacks of other threads");
  return program;
}

}  // namespace

size_t ThreadStacks::unwind(int64_t thread, std::span<uint64_t> frames) {
  if (thread <= 0 || thread > INT_MAX) return 0;
  if (!program_) program_ = load_iterator();
  bpf_iter_link_info which{};
  which.task.tid = static_cast<uint32_t>(thread);
  bpf_link_create_opts options{};
  options.sz = sizeof options;
  options.iter_info = &which;
  options.iter_info_len = sizeof which;
  const FileDescriptor link(bpf_link_create(program_.get(), 0, BPF_TRACE_ITER, &options));
  const FileDescriptor reader(link ? bpf_iter_create(link.get()) : -1);
  if (!reader) throw refusal("cannot find the stacks of other threads");
  const ssize_t bytes = read(reader.get(), frames.data(), frames.size_bytes());
  // The kernel fills the rest with zeros.
  frames = frames.first(std::max<ssize_t>(bytes, 0) / sizeof(uint64_t));
  return std::ranges::find(frames, 0) - frames.begin();
}

}  // namespace spile::staprun::bpf
