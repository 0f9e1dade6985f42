// What the families that end in a kprobe share.
#pragma once

#include "probes/code_search.hpp"
#include "probes/targets.hpp"

namespace spile::probes {

/// The kernel, or the modules that the probe point names.
std::vector<Image*> kernel_images_of(const Request& request, Targets& targets);

/// `code` is in one of those.
ir::Site kprobe_site(const CodeSite& code, const Request& request, std::string point);

/// kernel.statement(ADDRESS).absolute and kprobe.statement(ADDRESS).absolute
DerivedProbes resolve_absolute_kprobe(const Request& request, Targets& targets);

/// `what` is for the error.
void require_guru_mode(const Targets& targets, const std::string& what);

}  // namespace spile::probes
