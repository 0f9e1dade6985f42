// Recognises a program that was written for bpftrace, DTrace or awk, by how it names its probes.
#pragma once

#include <optional>

#include "base/diagnostics.hpp"

namespace spile::syntax {

/// The one message to give for such a program. Its fix rewrites the probe points.
std::optional<Diagnostic> foreign_program(const SourceFile& file);

}  // namespace spile::syntax
