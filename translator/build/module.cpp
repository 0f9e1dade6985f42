// kbuild builds the runtime once for each kernel, inside a specimen module. A script then takes one of two paths:
// the commands that kbuild recorded for the specimen, or plain make.
#include <fmt/core.h>

#include <algorithm>
#include <thread>

#include "base/hash.hpp"
#include "base/text.hpp"
#include "build/recipe.hpp"
#include "build/tools.hpp"

namespace spile::build {
namespace {

static_assert(specimen_name.size() == max_name_length);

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
  return fmt::format(
      "obj-m := {0}.o\n"
      "{0}-y := {1}.o\n"
      "ccflags-y := -I$(src)/runtime\n"
      "# With no calls to ftrace, a script cannot probe itself.\n"
      "ccflags-remove-y := $(CC_FLAGS_FTRACE)\n"
      "CFLAGS_stap-script.o := -Werror=frame-larger-than=2048\n",
      name, join(stems, ".o "));
}

/// More lines for the specimen's Kbuild. Parsing the kernel's headers would otherwise take most of its time. A
/// precompiled header must be the first that is included, and be made with the macros of the files that use it.
/// It may declare a name that some file uses for its own ends, so a second try builds what is missing without it.
constexpr const char* precompiling_rules = R"(header := $(obj)/runtime/linux/precompiled.h
users := $(addprefix $(obj)/,$(filter runtime/linux/%,$($(obj-m:.o=-y))))
users := $(if $(wildcard $(obj)/second-try),$(wildcard $(users)),$(users))
search-path := $(filter-out -include %.h,$(LINUXINCLUDE))
specimen := $(notdir $(obj-m:.o=))
$(users): $(header).gch
$(users): private LINUXINCLUDE := -include linux/precompiled.h $(search-path)
$(users) $(header).gch: private basename_flags := -DKBUILD_BASENAME='"runtime"'
$(header).gch: private part-of-module := y
$(header).gch: private modname := $(specimen)
$(header).gch:
	@$(CC) $(c_flags) -x c-header -o $@ $(header)
)";

class ModuleBuilder {
 public:
  ModuleBuilder(const Job& job, const target::KernelFiles& kernel, const Cache& cache)
      : job_(job), kernel_(kernel), cache_(cache), sources_(job.runtime_directory, "linux") {}

  Blob build() {
    const std::string runtime_key = identify_runtime();
    const std::string key =
        "module-" + digest({runtime_key, job_.name, job_.script, job_.use_plain_make ? "make" : ""});
    // Embedded C may include headers that the key does not cover.
    const bool is_cacheable = job_.embedded.empty() && job_.reuse_result;
    if (const std::optional<Blob> built = is_cacheable ? cache_.load(key) : std::nullopt) {
      job_.log("Using the cached module");
      return *built;
    }

    const Blob bundle = cache_.load_or_make("runtime-" + runtime_key, [&] { return build_runtime(); });
    const std::vector<std::string_view> parts = unpack(bundle.bytes());
    lay_out_work(job_);
    const bool may_replay = job_.embedded.empty() && !job_.use_plain_make && !parts.at(1).empty();
    if (!may_replay || !replay(Recipe::from_bytes(parts[1]), parts[0])) build_with_make(parts.at(0));
    Blob module(read_file(in_work(job_.name + ".ko")));
    if (is_cacheable) cache_.store(key, module.bytes());
    return module;
  }

 private:
  std::string in_work(const std::string& file) const { return job_.work_directory + "/" + file; }

  std::string identify_runtime() const {
    const std::string& tree = kernel_.build_directory;
    if (!file_exists(tree + "/Makefile")) {
      throw Error("no-kernel-headers",
                  fmt::format("the headers of kernel {} are missing: there is no {}/Makefile", kernel_.release, tree),
                  fmt::format("install linux-headers-{}, choose another kernel with -r, or run in a guest with --vm",
                              kernel_.release));
    }
    std::string stamps;
    for (const char* file : {"/.config", "/Module.symvers", "/Makefile", "/include/generated/autoconf.h"})
      stamps += file_stamp(tree + file);
    // The first word of this is the compiler that the kernel was built with, and that its makefiles choose.
    const std::vector<std::string> compiler =
        split(target::config_value(kernel_.config(), "CONFIG_CC_VERSION_TEXT"), " ");
    for (const std::string& name : {compiler.empty() ? "cc" : compiler[0], std::string("gcc")}) {
      stamps += file_stamp(find_program(name).value_or(""));
    }
    for (const std::string& variable : job_.make_variables) {
      if (variable.starts_with("CC=")) stamps += file_stamp(find_program(variable.substr(3)).value_or(""));
    }
    return digest({"kernel runtime 1", compiler_environment(), kernel_.release, real_path(tree), stamps,
                   sources_.digest(), specimen_script, kbuild_file("", {}), precompiling_rules,
                   join(job_.make_variables, "\n")});
  }

  Outcome make(const std::string& directory, const std::function<void(std::string_view)>& on_output = {}) const {
    Command command{{"make", "--no-print-directory", "--keep-going",
                     fmt::format("-j{}", std::max(1U, std::thread::hardware_concurrency())), "-C",
                     kernel_.build_directory, "M=" + directory,
                     "CONFIG_DEBUG_INFO=", "CONFIG_DEBUG_INFO_BTF_MODULES=", "CONFIG_WERROR="}};
    if (!on_output) command.words.emplace_back("-s");
    command.words.insert(command.words.end(), job_.make_variables.begin(), job_.make_variables.end());
    command.words.emplace_back("modules");
    return run_tool(command, job_, on_output);
  }

  Outcome shell(const std::string& commands) const {
    // kbuild exports SRCARCH, and Debian's objtool is a wrapper that chooses the real one by it.
    return run_tool({{"sh", "-ec", "export SRCARCH=x86\n" + commands}, kernel_.build_directory}, job_);
  }

  /// Returns the runtime as one object, and the recipe if there is one.
  std::string build_runtime() const {
    const std::string directory = in_work("specimen");
    sources_.copy_to(directory + "/runtime");
    std::vector<std::string> stems{"stap-script"};
    Command link{{"ld", "-r", "-z", "noexecstack", "-o", "runtime.o"}, directory};
    for (const std::string& stem : sources_.stems()) {
      stems.push_back("runtime/" + stem);
      link.words.push_back(stems.back() + ".o");
    }
    write_file(directory + "/stap-script.c", specimen_script);
    write_file(directory + "/Kbuild", kbuild_file(specimen_name, stems) + precompiling_rules);

    size_t steps = 0;
    const auto show_progress = [&](std::string_view output) {
      for (size_t at = output.find("CC [M]"); at != std::string_view::npos; at = output.find("CC [M]", at + 1)) steps++;
      job_.progress(fmt::format("Building the runtime for {}, once: {} of {} files", kernel_.release,
                                std::min(steps, stems.size()), stems.size()));
    };
    show_progress("");
    Outcome outcome = make(directory, show_progress);
    if (outcome.status != 0) {
      job_.log("Building the rest without the precompiled header");
      write_file(directory + "/second-try", "");
      outcome = make(directory, show_progress);
    }
    // kbuild leaves each member as it must be for the next link: past objtool on some kernels, before it on others.
    if (outcome.status == 0) outcome = run_tool(link, job_);
    job_.progress("");
    if (outcome.status != 0) {
      throw build_failure(fmt::format("the runtime does not build for kernel {}", kernel_.release), outcome.output,
                          {.work_directory = job_.work_directory});
    }
    const std::optional<Recipe> recipe = Recipe::record(directory);
    return pack({read_file(directory + "/runtime.o"), recipe ? recipe->to_bytes() : ""});
  }

  /// False if make must do it after all. Then make also explains any real error.
  bool replay(const Recipe& specimen, std::string_view runtime) const {
    const Recipe recipe = specimen.adapted(job_.name, job_.work_directory);
    if (shell(recipe.compile).status != 0) return false;
    for (const std::string& symbol : read_symbols(read_file(in_work("stap-script.o"))).undefined) {
      if (recipe.available.contains(symbol)) continue;
      job_.log(fmt::format("The script imports {}, which needs modpost", symbol));
      return false;
    }
    write_file(in_work("stap-runtime.o"), runtime);
    write_file(in_work(job_.name + ".mod"),
               fmt::format("{0}/stap-script.o\n{0}/stap-runtime.o\n", job_.work_directory));
    for (const auto& [file, bytes] : recipe.objects) write_file(in_work(file), bytes);
    const Outcome outcome = shell(recipe.link);
    return outcome.status == 0 && !skipped_objtool(outcome);
  }

  /// The new code would then have no unwind data or return thunks, and would not be safe to load.
  static bool skipped_objtool(const Outcome& outcome) { return contains(outcome.output, "already has"); }

  void build_with_make(std::string_view runtime) const {
    std::vector<std::string> stems{"stap-script", "stap-runtime"};
    if (!job_.embedded.empty()) stems.emplace_back("stap-embedded");
    write_file(in_work("stap-runtime.o_shipped"), runtime);
    write_file(in_work(".stap-runtime.o.cmd"), "");  // modpost opens one for each member.
    write_file(in_work("Kbuild"), kbuild_file(job_.name, stems));
    const Outcome outcome = make(job_.work_directory);
    if (outcome.status != 0 || skipped_objtool(outcome))
      throw build_failure("the script does not compile", outcome.output, job_);
  }

  const Job& job_;
  const target::KernelFiles& kernel_;
  const Cache& cache_;
  RuntimeSources sources_;
};

}  // namespace

Blob build_module(const Job& job, const target::KernelFiles& kernel, const Cache& cache) {
  return ModuleBuilder(job, kernel, cache).build();
}

}  // namespace spile::build
