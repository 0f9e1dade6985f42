// Whether a program can load the sampler. Nothing here allocates, so a child of vfork may ask.
#pragma once

namespace spile::sampler {

/// Without this, AddressSanitizer refuses to start behind a preloaded library.
constexpr const char* sanitizer_option = "verify_asan_link_order=0";

struct Obstacle {
  const char* reason = nullptr;  ///< Null if there is none to be seen.
  /// Its loader would complain of the library, or give up.
  bool forbids_preloading = false;
};

/// For a script, it is the interpreter that counts.
Obstacle find_obstacle(const char* program);

}  // namespace spile::sampler
