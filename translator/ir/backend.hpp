// --runtime: what the passes must know of where a script will run.
#pragma once

#include <array>
#include <cstdint>

namespace spile::ir {

struct Backend {
  const char* name;         ///< As --runtime and %( runtime == ... %) have it.
  const char* platform;     ///< Its folder in runtime/.
  const char* file_ending;  ///< Of what pass 4 writes. With none, that is a program.
  bool has_kernel;          ///< For the natives and probes that need one.
  bool is_module;
  bool is_compiled = true;  ///< From C. Otherwise it is portable code.
  bool runs_handlers_at_once;
  int64_t deepest_calls;
};

/// No kernel stack holds more calls than it allows, so there is no need for more frames.
inline constexpr Backend kernel_backend{.name = "kernel",
                                        .platform = "linux",
                                        .file_ending = ".ko",
                                        .has_kernel = true,
                                        .is_module = true,
                                        .runs_handlers_at_once = true,
                                        .deepest_calls = 1000};
inline constexpr Backend user_backend{
    .name = "user", .platform = "user", .file_ending = "", .deepest_calls = INT64_MAX};
inline constexpr Backend bpf_backend{.name = "bpf",
                                     .platform = "bpf",
                                     .file_ending = ".bo",
                                     .has_kernel = true,
                                     .is_compiled = false,
                                     .runs_handlers_at_once = true,
                                     .deepest_calls = 1000};
inline constexpr std::array backends{kernel_backend, user_backend, bpf_backend};

}  // namespace spile::ir
