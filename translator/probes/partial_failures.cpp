#include "probes/partial_failures.hpp"

#include <fmt/core.h>

#include "base/text.hpp"

namespace spile::probes {

void PartialFailures::add(const Error& error) {
  if (count_++ == 0) first_ = error;
  const std::string& tag = error.diagnostic().tag;
  if (tag != "no-match" && tag != "unknown-library" && unsearched_count_++ == 0) first_unsearched_ = error;
}

void PartialFailures::settle(size_t file_count, const Request& request, Diagnostics& diagnostics) const {
  if (first_ && count_ == file_count) throw Error(*first_);
  if (!first_unsearched_ || request.is_optional) return;
  const Diagnostic& cause = first_unsearched_->diagnostic();
  diagnostics.warning({"unsearched-files",
                       fmt::format("{} leaves out {} that cannot be searched: {}", request.point(),
                                   count_of(unsearched_count_, "file"), cause.message),
                       request.where, cause.hint});
}

}  // namespace spile::probes
