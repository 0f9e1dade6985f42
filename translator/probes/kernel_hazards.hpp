// Code in which the kernel accepts a breakpoint that can crash it.
#pragma once

#include "probes/code_search.hpp"
#include "probes/targets.hpp"

namespace spile::probes {

/// Throws for such a site, except in guru mode. The runtime keeps wildcards out of them, even then.
void refuse_if_hazardous(const CodeSite& code, Targets& targets);

/// For an address that only the runtime can place: see stp_kprobe_site.hazards.
std::string hazardous_functions(Targets& targets);

}  // namespace spile::probes
