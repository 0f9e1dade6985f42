#include "staprun/bpf/probes/breakpoints.hpp"

#include <bpf/bpf.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <map>

#include "base/diagnostics.hpp"
#include "elf/architecture.hpp"

namespace spile::staprun::bpf {
namespace {

/// BPF_TRACE_UPROBE_MULTI, which older headers lack. A kernel that lacks it takes such a program for perf's events.
constexpr uint32_t uprobe_multi = 48;
constexpr int semaphore_shift = 32;
constexpr int x86_64_registers = 21, arm64_registers = 35;

using Group = std::span<Breakpoint* const>;

uint64_t as_number(const void* pointer) {
  return reinterpret_cast<uint64_t>(pointer);
}

FileDescriptor link_all(const std::string& path, Group group) {
  std::vector<uint64_t> offsets;
  std::vector<uint64_t> semaphores;
  std::vector<uint64_t> cookies;
  for (const Breakpoint* breakpoint : group) {
    offsets.push_back(breakpoint->offset);
    semaphores.push_back(breakpoint->semaphore_offset);
    cookies.push_back(breakpoint->cookie);
  }
  const struct {
    int32_t program, target;
    uint32_t attach_type, flags;
    uint64_t path, offsets, semaphores, cookies;
    uint32_t count, uprobe_flags;
    int32_t pid, unused;
  } request{.program = group[0]->program,
            .attach_type = uprobe_multi,
            .path = as_number(path.c_str()),
            .offsets = as_number(offsets.data()),
            .semaphores = as_number(semaphores.data()),
            .cookies = as_number(cookies.data()),
            .count = static_cast<uint32_t>(group.size()),
            .pid = group[0]->pid};
  return FileDescriptor(static_cast<int>(syscall(SYS_bpf, BPF_LINK_CREATE, &request, sizeof request)));
}

/// Only a kernel that knows the request gets far enough to see that a folder has no instructions.
bool has_uprobe_multi(int program) {
  Breakpoint breakpoint{.program = program};
  return !link_all("/", std::array{&breakpoint}) && errno == EBADF;
}

/// The kernel refuses a whole link for one instruction, so halving finds that.
void link_in_parts(const std::string& path, Group group, std::vector<FileDescriptor>& links) {
  if (FileDescriptor link = link_all(path, group)) {
    links.push_back(std::move(link));
  } else if (group.size() == 1) {
    group[0]->error = errno;
  } else {
    link_in_parts(path, group.first(group.size() / 2), links);
    link_in_parts(path, group.subspan(group.size() / 2), links);
  }
}

uint32_t uprobe_event_type() {
  const std::optional<std::string> type = try_read_file("/sys/bus/event_source/devices/uprobe/type");
  if (!type) {
    throw Error("kernel-lacks", "cannot probe programs: this kernel was built without CONFIG_UPROBE_EVENTS",
                "use a kernel that has it, or mount /sys if it is missing");
  }
  return std::stoul(*type);
}

/// The program runs on every CPU, whichever the event is for.
void link_event(const std::string& path, Breakpoint& breakpoint, std::vector<FileDescriptor>& links) {
  static const uint32_t type = uprobe_event_type();
  perf_event_attr attributes{};
  attributes.size = sizeof attributes;
  attributes.type = type;
  attributes.config = breakpoint.semaphore_offset << semaphore_shift;
  attributes.uprobe_path = as_number(path.c_str());
  attributes.probe_offset = breakpoint.offset;
  const bool is_for_all = breakpoint.pid == 0;
  const FileDescriptor event(
      static_cast<int>(syscall(SYS_perf_event_open, &attributes, is_for_all ? -1 : breakpoint.pid, is_for_all ? 0 : -1,
                               -1, PERF_FLAG_FD_CLOEXEC)));
  bpf_link_create_opts options{};
  options.sz = sizeof options;
  options.perf_event.bpf_cookie = breakpoint.cookie;
  FileDescriptor link(event ? bpf_link_create(breakpoint.program, event.get(), BPF_PERF_EVENT, &options) : -1);
  if (!link) breakpoint.error = errno;
  if (link) links.push_back(std::move(link));
}

}  // namespace

ProgramPlan for_breakpoints(ProgramPlan plan) {
  plan.type = BPF_PROG_TYPE_KPROBE;
  plan.attach_type = static_cast<bpf_attach_type>(uprobe_multi);
  plan.cookie = std::nullopt;
  const int count = target::own_architecture().elf_machine == EM_X86_64 ? x86_64_registers : arm64_registers;
  for (int i = 0; i < count; i++) plan.words.emplace_back(i, i);
  return plan;
}

std::vector<FileDescriptor> set_breakpoints(int file, std::span<Breakpoint> breakpoints) {
  const std::string path = path_of_descriptor(file);
  std::map<std::pair<int, int>, std::vector<Breakpoint*>> groups;
  for (Breakpoint& breakpoint : breakpoints) {
    if (breakpoint.error == 0) groups[{breakpoint.program, breakpoint.pid}].push_back(&breakpoint);
  }
  std::vector<FileDescriptor> links;
  for (const auto& [key, group] : groups) {
    if (has_uprobe_multi(key.first)) {
      link_in_parts(path, group, links);
      continue;
    }
    for (Breakpoint* breakpoint : group) link_event(path, *breakpoint, links);
  }
  return links;
}

}  // namespace spile::staprun::bpf
