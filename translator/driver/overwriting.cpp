#include "driver/overwriting.hpp"

#include <fmt/core.h>

#include <set>

#include "base/shell_words.hpp"
#include "base/text.hpp"
#include "elf/module_file.hpp"

namespace spile::driver {
namespace {

std::vector<std::string> inputs_of(const Options& options, const Sources& sources, const ir::Program& program) {
  std::vector<std::string> inputs = sources.names();
  inputs.insert(inputs.end(), options.symbol_files.begin(), options.symbol_files.end());
  if (options.script_file == "-") inputs.emplace_back("/dev/stdin");
  if (const auto words = split_command(options.command.value_or("")))
    inputs.push_back(find_program(words->front()).value_or(""));
  std::set<const ir::Anchor*> anchors;
  for (const ir::Probe& probe : program.probes) {
    const auto* site = probe.site.as<ir::UprobeSite>();
    if (site && anchors.insert(site->anchor.get()).second) inputs.push_back(options.sysroot + site->anchor->image);
  }
  return inputs;
}

bool is_built_script(const std::string& path) {
  const std::optional<Blob> file = Blob::map(path);
  if (!file) return false;
  try {
    return target::ModuleFile(path, std::string(file->bytes())).is_script();
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

void check_outputs(const Options& options, const Sources& sources, const ir::Program& program) {
  const ProfileFiles profiles{options.flame_graph, options.pprof_file};
  if (!options.output_file && !profiles.any() && !options.module_name) return;
  std::vector<std::string> inputs = inputs_of(options, sources, program);
  if (options.module_name && options.last_pass >= pass_count - 1) {
    const std::string file = *options.module_name + options.sema.backend.file_ending;
    check_is_no_input(file, "-m", inputs);
    if (file_exists(file) && !is_built_script(file)) {
      throw Error("usage", fmt::format("-m would write over '{}', which stap did not make", file),
                  "give -m another name, or remove that file");
    }
    inputs.push_back(file);
  }
  if (options.last_pass < pass_count) return;
  profiles.check_are_distinct(inputs, options.output_file);
  if (!options.output_file) return;
  for (const std::string& file : files_replaced_by(*options.output_file, options.rotation))
    check_is_no_input(file, "-o", inputs);
}

}  // namespace spile::driver
