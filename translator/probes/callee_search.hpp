// .callee and .callees: the functions that some others call.
#pragma once

#include "probes/code_search.hpp"

namespace spile::probes {

/// With `match_any_caller`, each site fires whoever calls it.
std::vector<CodeSite> find_callees(const std::vector<CodeSite>& callers, Image& image, const Request& request,
                                   bool match_any_caller);

}  // namespace spile::probes
