#include "target/kernel_modules.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "elf/debug_file.hpp"
#include "elf/flat_table.hpp"

namespace spile::target {
namespace {

/// The functions are a list for each module: its name, their names, and an empty name.
std::string make_catalogue(const ModulePaths& modules) {
  std::string tracepoints;
  std::string functions;
  for (const auto& [name, path] : modules) {
    try {
      const ElfFile file(path);
      const std::vector<Symbol> symbols = file.symbols();
      tracepoints += serialize(tracepoints_in(SymbolTable(symbols), &file, name));
      functions.append(name).push_back('\0');
      for (const Symbol& symbol : symbols) {
        if (symbol.kind == SymbolKind::function && !symbol.name.starts_with("__pfx_"))
          functions.append(symbol.name).push_back('\0');
      }
      functions.push_back('\0');
    } catch (const Error&) {
      continue;  // A damaged module is an error only for a script that names it.
    }
  }
  return pack({tracepoints, functions});
}

}  // namespace

std::string module_name_of(const std::string& path) {
  const std::string file = base_name(path);
  return replace_all(replace_all(file.substr(0, file.rfind(".ko")), "-", "_"), ",", "_");
}

ModulePaths installed_modules(const KernelFiles& kernel) {
  ModulePaths modules;
  const auto add = [&](const std::string& folder, const std::string& file) {
    modules.try_emplace(module_name_of(file), file.starts_with('/') ? kernel.root + file : folder + "/" + file);
  };
  // A build tree lists its modules as objects. The list of an installed kernel is made by depmod, if that has run.
  for (const std::string& line : split(try_read_file(kernel.build_directory + "/modules.order").value_or(""), "\n")) {
    const std::string file = line.substr(0, line.rfind('.')) + ".ko";
    if (file_exists(kernel.build_directory + "/" + file)) add(kernel.build_directory, file);
  }
  const std::string folder = kernel.modules_directory();
  if (const std::optional<std::string> listed = try_read_file(folder + "/modules.dep")) {
    for (const std::string& line : split(*listed, "\n")) add(folder, line.substr(0, line.find(':')));
    return modules;
  }
  for (const std::string& file : list_files_below(folder + "/kernel")) {
    if (is_module_path(file)) add(folder + "/kernel", file);
  }
  return modules;
}

bool is_built_in(const KernelFiles& kernel, const std::string& module) {
  const std::vector<std::string> files =
      split(try_read_file(kernel.modules_directory() + "/modules.builtin").value_or(""), "\n");
  return std::any_of(files.begin(), files.end(),
                     [&](const std::string& file) { return module_name_of(file) == module; });
}

std::unique_ptr<ElfFile> find_module_debug_file(const KernelFiles& kernel, const ElfFile& module) {
  const std::string uncompressed = module.path().substr(0, module.path().rfind(".ko")) + ".ko";
  const std::string in_root =
      uncompressed.starts_with(kernel.root) ? uncompressed.substr(kernel.root.size()) : uncompressed;
  std::vector<std::string> candidates = {uncompressed + ".debug"};
  for (const std::string& directory : debug_directories(kernel.root)) {
    // A debug package may keep to /lib where the modules have moved to /usr/lib, or the reverse.
    for (const std::string& path : {in_root, in_root.starts_with("/usr/") ? in_root.substr(4) : "/usr" + in_root}) {
      candidates.push_back(directory + path);
      candidates.push_back(directory + path + ".debug");
    }
  }
  return find_debug_file(module.build_id(), std::move(candidates), kernel.root);
}

ModuleCatalogue::ModuleCatalogue(const KernelFiles& kernel, const Workspace& workspace) {
  const ModulePaths modules = installed_modules(kernel);
  std::string stamps;
  for (const auto& [name, path] : modules) stamps += path + file_stamp(path);
  bytes_ = workspace.cached("module-catalogue-2", {stamps}, "listing the modules of kernel " + kernel.release,
                            [&] { return make_catalogue(modules); });
  const std::vector<std::string_view> parts = unpack(bytes_.bytes());
  tracepoints_ = parts.at(0);
  functions_ = parts.at(1);
}

std::vector<std::string> ModuleCatalogue::modules_with_function(const std::string& pattern) const {
  const std::string_view prefix = literal_prefix(pattern);
  std::vector<std::string> modules;
  std::string_view module;
  for (size_t at = 0; at < functions_.size();) {
    const std::string_view name = text_at(functions_, at);
    at += name.size() + 1;
    if (module.empty() || name.empty()) {
      module = name;
    } else if (name.starts_with(prefix) && (modules.empty() || modules.back() != module) &&
               glob_match(pattern, std::string(name))) {
      modules.emplace_back(module);
    }
  }
  return modules;
}

bool is_module_path(const std::string& path) {
  return path.ends_with(".ko") || path.ends_with(".ko.xz") || path.ends_with(".ko.zst") || path.ends_with(".ko.gz");
}

}  // namespace spile::target
