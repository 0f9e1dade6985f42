// What the families of the kernel's hooks share.
#pragma once

#include <linux/perf_event.h>

#include "base/diagnostics.hpp"
#include "staprun/bpf/family.hpp"

namespace spile::staprun::bpf {

/// Nothing, with errno set, if the kernel refuses.
FileDescriptor open_perf_event(perf_event_attr event, int cpu);
/// Has the event run the program. The link keeps the event open.
FileDescriptor link_to_event(const FileDescriptor& program, const FileDescriptor& event, uint64_t cookie);

/// In the module's words. With no `reason`, the kernel refused.
Error cannot_attach(const portable::Record& site, int error, const std::string& reason = {});

/// The address that a site's anchor and offset stand for. Throws if its module is not there.
uint64_t address_of_site(const Services& services, const portable::Record& site);

/// For ProgramPlan::words: copies those of these registers that a hook's pt_regs has.
std::vector<std::pair<int, int>> words_of_registers(uint64_t registers);

}  // namespace spile::staprun::bpf
