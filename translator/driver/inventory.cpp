#include "driver/inventory.hpp"

#include <fmt/core.h>

#include "base/files.hpp"
#include "emit/c_text.hpp"
#include "sema/natives.hpp"
#include "syntax/printer.hpp"
#include "vm/programs.hpp"

namespace spile::driver {

std::vector<std::string> list_functions(library::Library& library, bool with_internal) {
  std::vector<std::string> lines;
  for (const std::string_view name : library.names(library::Kind::function)) {
    if (name.starts_with('_') && !with_internal) continue;
    for (const auto& [file, function] : library.functions(std::string(name))) {
      if (!function->is_private) lines.push_back(syntax::print_signature(*function));
    }
  }
  return lines;
}

std::vector<std::string> list_aliases(library::Library& library, bool with_internal) {
  std::vector<std::string> lines;
  for (const std::string_view name : library.names(library::Kind::alias)) {
    if (name.starts_with('_') && !with_internal) continue;
    for (const auto& [file, alias] : library.aliases(std::string(name))) {
      lines.push_back(fmt::format("{} {} {}", name, alias->prologue ? "=" : "+=", syntax::print(alias->points)));
    }
  }
  return lines;
}

std::vector<std::string> list_natives(library::Library& library) {
  std::vector<std::string> lines;
  for (const std::string_view name : library.names(library::Kind::function)) {
    for (const auto& [file, function] : library.functions(std::string(name))) {
      if (!std::holds_alternative<ast::Native>(function->body)) continue;
      const std::shared_ptr<const ir::Native> native = sema::declare_native(*function);
      lines.push_back(fmt::format("{} /*{}{} */", emit::c_prototype(*native),
                                  (native->effects & ir::may_fail) != 0 ? " fails" : "",
                                  (native->effects & ir::needs_kernel) != 0 ? " kernel" : ""));
    }
  }
  return lines;
}

std::vector<std::string> list_releases(const std::string& sysroot) {
  std::vector<std::string> lines;
  for (const target::KernelFiles& kernel : target::available_kernels(sysroot)) lines.push_back(kernel.release);
  return lines;
}

std::vector<std::string> describe_kernel(const target::KernelFiles& kernel) {
  std::vector<std::string> lines{"release\t" + kernel.release, "flavour\t" + kernel.flavour()};
  const auto add = [&](const char* name, const std::string& path) {
    if (file_exists(path)) lines.push_back(fmt::format("{}\t{}", name, path));
  };
  add("image", kernel.image());
  add("config", kernel.config_path());
  add("headers", kernel.build_directory);
  add("modules", kernel.modules_directory());
  add("debug", kernel.debug_file());
  add("emulator", vm::find_emulator(*kernel.architecture).value_or(""));
  const std::vector<std::string> file_server = vm::file_server_words();
  add("file-server", file_server.empty() ? "" : file_server.front());
  return lines;
}

}  // namespace spile::driver
