// kbuild builds the runtime once for each kernel, inside a specimen module. A script then takes one of two paths:
// the commands that kbuild recorded for the specimen, or plain make.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <thread>

#include "abi/sizes.h"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "build/kernel_compiler.hpp"
#include "build/kernel_features.hpp"
#include "build/recipe.hpp"
#include "build/tools.hpp"
#include "elf/elf_file.hpp"
#include "target/packages.hpp"

namespace spile::build {
namespace {

static_assert(specimen_name.size() == target::ModuleFile::max_name_length);

/// Imports what the compiler may call on a script's behalf, so that the specimen records their versions.
constexpr const char* specimen_script = R"(#include "abi/services.h"
const struct stp_script stp_script;
void stp_specimen(char *to, const char *from, stp_size size, void (*use)(char *));
void stp_specimen(char *to, const char *from, stp_size size, void (*use)(char *))
{
	char guarded[64];

	use(guarded);
	__builtin_memcpy(to, from, size);
	use(to);
	__builtin_memset(to, 0, size);
}
)";

std::string kbuild_file(std::string_view name, const std::vector<std::string>& stems) {
  // The compiler's figure leaves out the registers and arguments that are pushed.
  constexpr int pushed_bytes = 128;
  return fmt::format(
      "obj-m := {0}.o\n"
      "{0}-y := {1}.o\n"
      "ccflags-y := -I$(src)/runtime $(if $(filter -std=gnu89,$(KBUILD_CFLAGS)),-std=gnu11)\n"
      "# A report would be printed from within a handler, which may hold the console's locks.\n"
      "UBSAN_SANITIZE := n\n"
      "# With no calls to ftrace, a script cannot probe itself.\n"
      "ccflags-remove-y := $(CC_FLAGS_FTRACE)\n"
      "# runtime/linux/stack_room.c counts on this, and on each function staying in one piece.\n"
      "CFLAGS_stap-script.o := -Werror=frame-larger-than=$(if $(CONFIG_KASAN),{3},{2}) \\\n"
      "  $(call cc-option,-fno-partial-inlining)\n",
      name, join(stems, ".o "), STP_LARGEST_FRAME - pushed_bytes, 2 * STP_LARGEST_FRAME - pushed_bytes);
}

/// More lines for the specimen's Kbuild. Parsing the kernel's headers would otherwise take most of its time. A
/// precompiled header must be the first that is included, and be made with the macros of the files that use it.
/// It may declare a name that some file uses for its own ends, so a second try builds what is missing without it.
constexpr const char* precompiling_rules = R"(users := $(addprefix $(obj)/,$(filter runtime/linux/%,$($(obj-m:.o=-y))))
users := $(if $(wildcard $(obj)/second-try),$(wildcard $(users)),$(users))
search-path := $(filter-out -include %.h,$(LINUXINCLUDE))
specimen := $(notdir $(obj-m:.o=))
$(addprefix $(obj)/,$(filter runtime/linux/%,$($(obj-m:.o=-y)))): $(features)
$(users): private LINUXINCLUDE := -Werror=invalid-pch -include linux/precompiled.h $(search-path)
$(trials): private LINUXINCLUDE := -include linux/precompiled.h $(search-path)
$(users) $(trials) $(header).gch: private basename_flags := -DKBUILD_BASENAME='"runtime"'
$(trials) $(header).gch: private part-of-module := y
$(trials) $(header).gch: private modname := $(specimen)
$(header).gch:
	@$(CC) $(c_flags) -x c-header -o $@ $(header)
)";

/// Starting on a file costs kbuild about as much as compiling it, so the files of a folder are compiled as one. The
/// families stay apart, since they use the same names for their parts. Returns the stems of what is to be compiled.
std::vector<std::string> lay_out_units(const std::string& runtime, const std::vector<std::string>& stems) {
  std::map<std::string, std::string> includes;
  std::vector<std::string> families;
  for (const std::string& stem : stems) {
    if (stem.starts_with("linux/probes/")) {
      families.push_back(stem);
    } else {
      includes[directory_name(stem) + "/whole-folder"] += fmt::format("#include \"{}.c\"\n", base_name(stem));
    }
  }
  std::vector<std::string> units;
  for (const auto& [unit, text] : includes) {
    write_file(fmt::format("{}/{}.c", runtime, unit), text);
    units.push_back(unit);
  }
  units.insert(units.end(), families.begin(), families.end());
  return units;
}

/// Whether the user has, by -B or the environment.
bool chooses_compiler(const Job& job) {
  return std::ranges::any_of(std::array{"CC", "LLVM", "CROSS_COMPILE"}, [&](const std::string& name) {
    const auto sets_it = [&](const std::string& variable) { return variable.starts_with(name + "="); };
    return std::ranges::any_of(job.make_variables, sets_it) ||
           (name != "CC" && !environment_variable(name.c_str()).empty());
  });
}

class ModuleBuilder {
 public:
  ModuleBuilder(const Job& job, const target::KernelFiles& kernel, const Cache& cache)
      : job_(job),
        kernel_(kernel),
        cache_(cache),
        sources_(job.runtime_directory, "linux"),
        support_(kernel),
        compiler_(chooses_compiler(job) ? KernelCompiler() : choose_compiler(kernel.config())) {}

  Blob build() {
    const std::string runtime_key = identify_runtime();
    const std::string key = "module-" + digest({runtime_key, job_.name, job_.script, job_.use_plain_make ? "make" : "",
                                                job_.is_strict ? "strict" : ""});
    // Embedded C may include headers that the key does not cover.
    const bool is_cacheable = job_.embedded.empty() && job_.reuse_result;
    if (const std::optional<Blob> built = is_cacheable ? cache_.load(key) : std::nullopt) {
      job_.log("Using the cached module");
      return *built;
    }

    const Blob bundle = cache_.load_or_make("runtime-" + runtime_key, [&] { return build_runtime(); });
    const std::vector<std::string_view> parts = unpack(bundle.bytes());
    lay_out_work(job_);
    write_file(in_work(base_name(kernel_features_header)), parts.at(3));
    const bool needs_make = !job_.embedded.empty() || job_.use_plain_make;
    const std::string setback = needs_make ? "" : replay(parts.at(1), parts.at(4));
    if (needs_make || !setback.empty()) build_with_make(parts.at(0));
    // Only now, since make explains a real error better.
    refuse_if_strict("the runtime was built without its precompiled header", parts.at(2));
    refuse_if_strict("the script was built by plain make", setback);
    Blob module(read_file(in_work(job_.name + ".ko")));
    if (is_cacheable) cache_.store(key, module.bytes());
    return module;
  }

 private:
  std::string in_work(const std::string& file) const { return job_.work_directory + "/" + file; }

  void refuse_if_strict(const char* what, std::string_view why) const {
    if (why.empty()) return;
    const std::string message = fmt::format("{}: {}", what, why);
    if (job_.is_strict) throw Error("slow-build", message, "mend that, or unset SPILE_STRICT_BUILD");
    job_.log(message);
  }

  std::string identify_runtime() const {
    const std::string& tree = kernel_.build_directory;
    if (!file_exists(tree + "/Makefile")) {
      throw Error("no-kernel-headers",
                  fmt::format("the headers of kernel {} are missing: there is no {}/Makefile", kernel_.release, tree),
                  target::how_to_install(target::Need::kernel_headers, kernel_) +
                      ", choose another kernel with -r, or run in a guest with --vm");
    }
    support_.require_core();
    std::string stamps;
    for (const char* file : {"/.config", "/Module.symvers", "/Makefile", "/include/generated/autoconf.h"})
      stamps += file_stamp(tree + file);
    stamps += file_stamp(find_program(compiler_.program).value_or(""));
    for (const std::string& variable : job_.make_variables) {
      if (variable.starts_with("CC=")) stamps += file_stamp(find_program(variable.substr(3)).value_or(""));
    }
    return digest({"kernel runtime 4", compiler_environment(), kernel_.release, real_path(tree), stamps,
                   sources_.digest(), specimen_script, kbuild_file("", {}), precompiling_rules, recording_rules,
                   join(job_.make_variables, "\n")});
  }

  Outcome make(const std::string& directory, const std::function<void(std::string_view)>& on_output = {}) const {
    Command command{{"make", "--no-print-directory", "--keep-going",
                     fmt::format("-j{}", std::max(1U, std::thread::hardware_concurrency())), "-C",
                     kernel_.build_directory, "M=" + directory,
                     "CONFIG_DEBUG_INFO=", "CONFIG_DEBUG_INFO_BTF_MODULES=", "CONFIG_WERROR="}};
    if (!on_output) command.words.emplace_back("-s");
    command.words.insert(command.words.end(), compiler_.make_variables.begin(), compiler_.make_variables.end());
    command.words.insert(command.words.end(), job_.make_variables.begin(), job_.make_variables.end());
    command.words.emplace_back("modules");
    return run_tool(command, job_, on_output);
  }

  Outcome shell(const std::string& commands) const {
    // kbuild exports SRCARCH, and Debian's objtool is a wrapper that chooses the real one by it.
    return run_tool({{"sh", "-ec", fmt::format("export SRCARCH={}\n{}", kernel_.architecture->kernel_folder, commands)},
                     kernel_.build_directory},
                    job_);
  }

  /// Returns the runtime as one object, the recipe if there is one, why the precompiled header failed if it did, the
  /// kernel's features, and the runtime as the recipe takes it.
  std::string build_runtime() const {
    if (!compiler_.wanted.empty() && compiler_.program.empty()) {
      throw Error(
          "no-compiler",
          fmt::format("Linux {} was built with {}, and PATH has nothing like it", kernel_.release, compiler_.wanted),
          target::how_to_install_compiler(compiler_.wanted));
    }
    const std::string directory = in_work("specimen");
    sources_.copy_to(directory + "/runtime");
    std::vector<std::string> stems{"stap-script"};
    Command link{{"ld", "-r", "-z", "noexecstack", "-o", "runtime.o"}, directory};
    for (const std::string& stem : lay_out_units(directory + "/runtime", supported_stems(sources_, support_))) {
      stems.push_back("runtime/" + stem);
      link.words.push_back(stems.back() + ".o");
    }
    write_file(directory + "/stap-script.c", specimen_script);
    write_file(directory + "/Kbuild",
               kbuild_file(specimen_name, stems) + "header := $(obj)/runtime/linux/precompiled.h\n" +
                   lay_out_trials(directory, sources_, support_) + precompiling_rules + recording_rules);

    size_t steps = 0;
    const auto show_progress = [&](std::string_view output) {
      for (size_t at = output.find("CC [M]"); at != std::string_view::npos; at = output.find("CC [M]", at + 1)) steps++;
      job_.progress(fmt::format("Building the runtime for {}, once: {} of {} files", kernel_.release,
                                std::min(steps, stems.size()), stems.size()));
    };
    show_progress("");
    Outcome outcome = make(directory, show_progress);
    const std::string header_failure = outcome.status != 0 ? outcome.output : "";
    if (outcome.status != 0) {
      write_file(directory + "/second-try", "");
      outcome = make(directory, show_progress);
    }
    // kbuild leaves each member as it must be for the next link: past objtool on some kernels, before it on others.
    if (outcome.status == 0) outcome = run_tool(link, job_);
    job_.progress("");
    if (outcome.status != 0) throw runtime_failure(outcome.output);
    const std::optional<Recipe> recipe = Recipe::record(directory);
    const std::string runtime = read_file(directory + "/runtime.o");
    if (recipe && !recipe->finish_runtime.empty()) outcome = shell(recipe->finish_runtime);
    if (outcome.status != 0) throw runtime_failure(outcome.output);
    return pack({runtime, recipe ? recipe->to_bytes() : "", header_failure,
                 read_file(directory + "/" + kernel_features_header), read_file(directory + "/runtime.o")});
  }

  Error runtime_failure(const std::string& output) const {
    Diagnostic failure = build_failure(fmt::format("the runtime does not build for kernel {}", kernel_.release), output,
                                       {.work_directory = job_.work_directory})
                             .diagnostic();
    if (compiler_.is_substitute)
      failure.hint = fmt::format("{} stood in for {}, which the kernel was built with; {}", compiler_.program,
                                 compiler_.wanted, target::how_to_install_compiler(compiler_.wanted));
    return Error(failure);
  }

  /// Returns why make must do it after all, or nothing.
  std::string replay(std::string_view specimen, std::string_view runtime) const {
    if (specimen.empty()) return "kbuild's commands are in a form that is not recognised";
    const Recipe recipe = Recipe::from_bytes(specimen).adapted(job_.name, job_.work_directory);
    const Outcome compiled = shell(recipe.compile);
    if (compiled.status != 0) return "the recorded compiler command failed\n" + compiled.output;
    for (const std::string& symbol : read_symbols(read_file(in_work("stap-script.o"))).undefined) {
      if (!recipe.available.contains(symbol)) return fmt::format("it imports {}, which needs modpost", symbol);
    }
    write_file(in_work("stap-runtime.o"), runtime);
    write_file(in_work(job_.name + ".mod"),
               fmt::format("{0}/stap-script.o\n{0}/stap-runtime.o\n", job_.work_directory));
    for (const auto& [file, bytes] : recipe.objects) write_file(in_work(file), bytes);
    const Outcome linked = shell(recipe.link);
    if (linked.status != 0) return "the recorded link failed\n" + linked.output;
    return skipped_objtool() ? "objtool has not seen the script's code" : "";
  }

  /// objtool passes over a linked module of which one part has unwind data already. The new code would then have
  /// neither that nor return thunks, and would not be safe to load.
  bool skipped_objtool() const {
    constexpr std::string_view unwind_data = ".orc_unwind_ip";
    const target::ElfFile script(in_work("stap-script.o"));
    const auto is_code = [](const target::Section& section) { return section.is_code() && section.size != 0; };
    return !script.section(unwind_data) && std::ranges::any_of(script.sections(), is_code) &&
           target::ElfFile(in_work("stap-runtime.o")).section(unwind_data);
  }

  void build_with_make(std::string_view runtime) const {
    std::vector<std::string> stems{"stap-script", "stap-runtime"};
    if (!job_.embedded.empty()) stems.emplace_back("stap-embedded");
    write_file(in_work("stap-runtime.o"), runtime);
    write_file(in_work(".stap-runtime.o.cmd"), "");  // modpost opens one for each member.
    write_file(in_work("Kbuild"), kbuild_file(job_.name, stems) + "$(obj)/stap-runtime.o: ;\n");
    const Outcome outcome = make(job_.work_directory);
    if (outcome.status != 0 || skipped_objtool())
      throw build_failure("the script does not compile", outcome.output, job_);
  }

  const Job& job_;
  const target::KernelFiles& kernel_;
  const Cache& cache_;
  RuntimeSources sources_;
  target::KernelSupport support_;
  KernelCompiler compiler_;
};

}  // namespace

Blob build_module(const Job& job, const target::KernelFiles& kernel, const Cache& cache) {
  return ModuleBuilder(job, kernel, cache).build();
}

}  // namespace spile::build
