#include "probes/source_lines.hpp"

#include <fmt/core.h>

#include "probes/images.hpp"

namespace spile::probes {
namespace {

struct Call {
  const ir::Routine* routine;
  const ir::Node* node;
};

std::optional<Call> first_call_for_lines(const ir::Program& program) {
  std::optional<Call> call;
  for (const ir::Routine& routine : program.routines) {
    if (!routine.is_used) continue;
    ir::walk_routine(routine, [&](const ir::Node& node) {
      if (!call && node.op == ir::Op::native && (node.get<ir::Native>().needs & ir::kernel_lines) != 0)
        call = Call{&routine, &node};
    });
  }
  return call;
}

void open_modules(Images& images, const std::vector<std::string>& files, bool wants_loaded_modules) {
  const target::ModulePaths& installed = images.kernel().module_paths();
  for (const std::string& file : files) {
    const bool is_module_file = target::is_module_path(file) && file_exists(file);
    if (is_module_file || installed.contains(replace_all(file, "-", "_"))) images.modules(file);
  }
  if (!wants_loaded_modules) return;
  for (const std::string& line : split(try_read_file("/proc/modules").value_or(""), "\n")) {
    const std::string name = line.substr(0, line.find(' '));
    if (installed.contains(name)) images.modules(name);
  }
}

}  // namespace

std::vector<ir::LineTable> kernel_line_tables(const ir::Program& program, Targets& targets,
                                              const std::vector<std::string>& files, bool wants_loaded_modules) {
  const std::optional<Call> call = first_call_for_lines(program);
  if (!call) return {};
  open_modules(targets.images(), files, wants_loaded_modules);

  std::vector<ir::LineTable> tables;
  std::vector<const Image*> without_dwarf;
  for (KernelSpaceImage* image : targets.images().opened_in_kernel_space()) {
    if (!image->add_line_tables(tables)) without_dwarf.push_back(image);
  }
  if (!without_dwarf.empty()) {
    const std::string& name = call->node->get<ir::Native>().name;
    Diagnostic warning = without_dwarf[0]->lacks_dwarf(name + "()").at(call->node->where);
    if (without_dwarf.size() > 1) warning.message += " or " + count_of(without_dwarf.size() - 1, "other module");
    warning.message += "; it will give addresses in place of lines";
    targets.diagnostics().warning(program.with_trail(std::move(warning), *call->routine));
  }
  return tables;
}

}  // namespace spile::probes
