#include "staprun/bpf/probes/hooks.hpp"

#include <bpf/bpf.h>
#include <fmt/core.h>
#include <linux/bpf_perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "staprun/bpf/kernel_anchors.hpp"

namespace spile::staprun::bpf {

FileDescriptor open_perf_event(perf_event_attr event, int cpu) {
  event.size = sizeof event;
  return FileDescriptor(static_cast<int>(syscall(SYS_perf_event_open, &event, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC)));
}

FileDescriptor link_to_event(const FileDescriptor& program, const FileDescriptor& event, uint64_t cookie) {
  bpf_link_create_opts options{};
  options.sz = sizeof options;
  options.perf_event.bpf_cookie = cookie;
  return FileDescriptor(bpf_link_create(program.get(), event.get(), BPF_PERF_EVENT, &options));
}

Error cannot_attach(const portable::Record& site, int error, const std::string& reason) {
  return {"cannot-attach", fmt::format("cannot attach {}, from {}: {} (errno {})", site.text("point"),
                                       site.text("place"), reason.empty() ? "the kernel refused it" : reason, error)};
}

uint64_t address_of_site(const Services& services, const portable::Record& site) {
  const portable::Record* anchor = anchor_of(services.script, site);
  if (!anchor) return site.number("offset");
  if (const uint64_t base = services.heap.at<uint64_t>(anchor->number("value_at")); base != 0)
    return base + site.number("offset");
  throw cannot_attach(site, ENOENT,
                      anchor->number("is_in_init") != 0
                          ? "--runtime=bpf cannot probe a module's init code; run the script as a module"
                          : fmt::format("module {} is not loaded, and --runtime=bpf cannot wait for it; load it first",
                                        anchor->text("image")));
}

std::vector<std::pair<int, int>> words_of_registers(uint64_t registers) {
  std::vector<std::pair<int, int>> words;
  for (size_t i = 0; i < sizeof(bpf_user_pt_regs_t) / sizeof(uint64_t); i++) {
    if ((registers >> i & 1) != 0) words.emplace_back(i, i);
  }
  return words;
}

}  // namespace spile::staprun::bpf
