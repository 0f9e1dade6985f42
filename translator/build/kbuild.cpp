#include "build/kbuild.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <thread>

#include "abi/sizes.h"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "target/packages.hpp"

namespace spile::build {
namespace {

/// Whether the user has, by -B or the environment.
bool chooses_compiler(const Job& job) {
  return std::ranges::any_of(std::array{"CC", "LLVM", "CROSS_COMPILE"}, [&](const std::string& name) {
    const auto sets_it = [&](const std::string& variable) { return variable.starts_with(name + "="); };
    return std::ranges::any_of(job.make_variables, sets_it) ||
           (name != "CC" && !environment_variable(name.c_str()).empty());
  });
}

}  // namespace

Kbuild::Kbuild(const Job& job, const target::KernelFiles& kernel)
    : job_(job),
      kernel_(kernel),
      compiler_(chooses_compiler(job) ? target::KernelCompiler() : target::choose_compiler(kernel)) {
  const std::string& tree = kernel_.build_directory;
  if (file_exists(tree + "/Makefile")) return;
  throw Error("no-kernel-headers",
              fmt::format("the headers of kernel {} are missing: there is no {}/Makefile", kernel_.release, tree),
              target::how_to_install(target::Need::kernel_headers, kernel_) +
                  ", choose another kernel with -r, use --runtime=bpf, or run in a guest with --vm");
}

std::string Kbuild::file_for(std::string_view name, const std::vector<std::string>& stems) {
  // The compiler's figure leaves out the registers and arguments that are pushed.
  constexpr int pushed_bytes = 128;
  return fmt::format(
      "obj-m := {0}.o\n"
      "{0}-y := {1}.o\n"
      "ccflags-y := -pipe -I$(src)/runtime $(if $(filter -std=gnu89,$(KBUILD_CFLAGS)),-std=gnu11)\n"
      "# The kernel has none of the library's helpers for atomic operations.\n"
      "ccflags-$(CONFIG_ARM64) += -mno-outline-atomics\n"
      "# A report would be printed from within a handler, which may hold the console's locks.\n"
      "UBSAN_SANITIZE := n\n"
      "# With no calls to ftrace, a script cannot probe itself.\n"
      "ccflags-remove-y := $(CC_FLAGS_FTRACE)\n"
      "# runtime/linux/stack_room.c counts on this, and on each function staying in one piece.\n"
      "CFLAGS_stap-script.o := -Werror=frame-larger-than=$(if $(CONFIG_KASAN),{3},{2}) \\\n"
      "  $(call cc-option,-fno-partial-inlining)\n",
      name, join(stems, ".o "), STP_LARGEST_FRAME - pushed_bytes, 2 * STP_LARGEST_FRAME - pushed_bytes);
}

std::string Kbuild::identity() const {
  const std::string& tree = kernel_.build_directory;
  std::string stamps;
  for (const char* file : {"/.config", "/Module.symvers", "/Makefile", "/include/generated/autoconf.h"})
    stamps += file_stamp(tree + file);
  stamps += file_stamp(find_program(compiler_.program).value_or(""));
  for (const std::string& variable : job_.make_variables) {
    if (variable.starts_with("CC=")) stamps += file_stamp(find_program(variable.substr(3)).value_or(""));
  }
  return digest({compiler_environment(), kernel_.release, real_path(tree), stamps, file_for("", {}),
                 join(job_.make_variables, "\n")});
}

Outcome Kbuild::make(const std::string& directory, const std::function<void(std::string_view)>& on_output) const {
  Command command{{"make", "--no-print-directory", "--keep-going",
                   fmt::format("-j{}", std::max(1U, std::thread::hardware_concurrency())), "-C",
                   kernel_.build_directory, "M=" + directory,
                   "CONFIG_DEBUG_INFO=", "CONFIG_DEBUG_INFO_BTF_MODULES=", "CONFIG_WERROR=", "CONFIG_OBJTOOL_WERROR="}};
  if (!on_output) command.words.emplace_back("-s");
  command.words.insert(command.words.end(), compiler_.make_variables.begin(), compiler_.make_variables.end());
  command.words.insert(command.words.end(), job_.make_variables.begin(), job_.make_variables.end());
  command.words.emplace_back("modules");
  return run_tool(command, job_, on_output);
}

Outcome Kbuild::shell(const std::string& commands) const {
  // kbuild exports SRCARCH, and Debian's objtool is a wrapper that chooses the real one by it.
  return run_tool({{"sh", "-ec", fmt::format("export SRCARCH={}\n{}", kernel_.architecture->kernel_folder, commands)},
                   kernel_.build_directory},
                  job_);
}

std::string add_built_object(const std::string& directory, const std::string& name, std::string_view bytes) {
  write_file(fmt::format("{}/{}.o", directory, name), bytes);
  write_file(fmt::format("{}/.{}.o.cmd", directory_name(directory + "/" + name), base_name(name)),
             "");  // modpost opens one for each member.
  return fmt::format("$(obj)/{}.o: ;\n", name);
}

}  // namespace spile::build
