// The modules that a kernel can load.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "target/kernel_image.hpp"

namespace spile::target {

/// "snd_pcm" for "kernel/sound/snd-pcm.ko.xz" or "snd-pcm".
std::string module_name_of(const std::string& path);

/// From name to path.
using ModulePaths = std::map<std::string, std::string>;

ModulePaths installed_modules(const KernelFiles& kernel);
bool is_built_in(const KernelFiles& kernel, const std::string& module);

/// Null if it is not to be found.
std::unique_ptr<ElfFile> find_module_debug_file(const KernelFiles& kernel, const ElfFile& module);

/// What all the installed modules define. Making it takes some seconds, once.
class ModuleCatalogue {
 public:
  ModuleCatalogue(const KernelFiles& kernel, const Workspace& workspace);

  std::vector<Tracepoint> tracepoints() const { return deserialize_tracepoints(tracepoints_); }
  /// The modules with a function whose name fits a shell pattern.
  std::vector<std::string> modules_with_function(const std::string& pattern) const;

 private:
  Blob bytes_;
  std::string_view tracepoints_;
  std::string_view functions_;
};

/// Whether the name ends in .ko, perhaps with a compressor's suffix after that.
bool is_module_path(const std::string& path);

}  // namespace spile::target
