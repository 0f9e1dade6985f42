// Holds back a pass's messages, so that each mistake gets one, which says how to mend it.
#pragma once

#include <functional>

#include "syntax/rewriter.hpp"

namespace spile::syntax {

/// Explains a report that no known habit does, by what only the pass knows. It is also given all of the reports.
using Explainer = std::function<void(Report&, const std::vector<Report>&, Rewriter&)>;

/// Runs `pass`, and then gives its messages to `diagnostics`, even if it throws.
void with_advice(Diagnostics& diagnostics, const std::function<void(Diagnostics&)>& pass,
                 const Explainer& explain = {});

}  // namespace spile::syntax
