#include "build/kernel_runtime.hpp"

#include <fmt/core.h>

#include <array>

#include "abi/keeper.h"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "build/kernel_features.hpp"
#include "build/recipe.hpp"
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

/// More lines for the specimen's Kbuild. Parsing the kernel's headers would otherwise take most of its time. A
/// precompiled header must be the first that is included, and be made with the macros of the files that use it.
/// It may declare a name that some file uses for its own ends, so a second try builds what is missing without it.
constexpr const char* precompiling_rules =
    R"(users := $(addprefix $(obj)/,$(filter runtime/linux/% runtime/arch/%,$($(specimen)-y)))
users := $(if $(wildcard $(obj)/second-try),$(wildcard $(users)),$(users))
search-path := $(filter-out -include %.h,$(LINUXINCLUDE))
$(addprefix $(obj)/,$(filter runtime/linux/% runtime/arch/%,$($(specimen)-y) $(keeper))): $(features)
$(users): private LINUXINCLUDE := -Werror=invalid-pch -include linux/precompiled.h $(search-path)
$(trials): private LINUXINCLUDE := -include linux/precompiled.h $(search-path)
$(users) $(trials) $(header).gch: private basename_flags := -DKBUILD_BASENAME='"runtime"'
$(trials) $(header).gch: private part-of-module := y
$(trials) $(header).gch: private modname := $(specimen)
$(header).gch:
	@$(CC) $(c_flags) -x c-header -o $@ $(header)
)";

/// The specimen exports nothing, and kbuild would start nm twice on each object to find that out.
constexpr const char* no_export_rules = R"(members := $(addprefix $(obj)/,$($(specimen)-y))
$(members): private cmd_check_local_export :=
$(members): private cmd_gen_symversions_c :=
)";

std::string keeper_rules() {
  return fmt::format("keeper := runtime/{1}.o\nobj-m += {0}.o\n{0}-y := $(keeper)\n", STP_KEEPER_NAME, keeper_unit);
}

}  // namespace

RuntimeUnits::Names BuiltRuntime::absent_names() const {
  const std::vector<std::string> names = split((*this)[absent], " ");
  return {names.begin(), names.end()};
}

KernelRuntime::KernelRuntime(const Job& job, const Kbuild& kbuild, const Cache& cache)
    : job_(job), kbuild_(kbuild), cache_(cache), sources_(job, "linux"), support_(kbuild.kernel()) {
  support_.require_core();
  key_ = digest({"kernel runtime 6", kbuild.identity(), sources_.digest(), specimen_script, precompiling_rules,
                 no_export_rules, recording_rules});
}

BuiltRuntime KernelRuntime::provide() const {
  if (std::optional<Blob> whole = cache_.load("runtime-" + key_)) return BuiltRuntime(std::move(*whole));
  BuiltRuntime first(cache_.load_or_make("first-runtime-" + key_, [&] { return build(nullptr); }));
  if (!RuntimeUnits::needs_any(job_, first.absent_names())) return first;
  return BuiltRuntime(cache_.load_or_make("runtime-" + key_, [&] { return build(&first); }));
}

std::string KernelRuntime::build(const BuiltRuntime* earlier) const {
  const target::KernelCompiler& compiler = kbuild_.compiler();
  if (!compiler.wanted.empty() && compiler.program.empty()) {
    throw Error("no-compiler",
                fmt::format("Linux {} was built with {}, and PATH has nothing like it", kbuild_.kernel().release,
                            compiler.wanted),
                target::how_to_install_compiler(compiler.wanted) + ", or use --runtime=bpf, which needs no compiler");
  }
  const RuntimeUnits units(sources_, support_);
  const RuntimeUnits::Names wanted = earlier ? units.all() : units.needed_for(job_);
  const std::string directory = job_.work_directory + (earlier ? "/whole-specimen" : "/specimen");
  sources_.copy_to(directory + "/runtime");
  units.lay_out(directory + "/runtime");
  write_file(directory + "/stap-script.c", specimen_script);

  RuntimeUnits::Names fresh = wanted;
  if (earlier) {
    const RuntimeUnits::Names absent = earlier->absent_names();
    std::erase_if(fresh, [&](const std::string& unit) { return !absent.contains(unit); });
  }
  const bool builds_keeper = fresh.erase(keeper_unit) != 0;
  std::string rules = fmt::format("specimen := {}\nheader := $(obj)/runtime/linux/precompiled.h\n", specimen_name);
  if (builds_keeper) rules += keeper_rules();
  std::vector<std::string> stems{"stap-script"};
  for (const std::string& unit : fresh) stems.push_back("runtime/" + unit);
  if (earlier) {
    stems.emplace_back("runtime/earlier");
    rules += add_built_object(directory, stems.back(), (*earlier)[BuiltRuntime::object]);
  }
  write_file(directory + "/Kbuild", Kbuild::file_for(specimen_name, stems) + rules +
                                        lay_out_trials(directory, sources_, support_) + precompiling_rules +
                                        no_export_rules + recording_rules);

  std::array<std::string, BuiltRuntime::part_count> parts;
  Outcome outcome = make_specimen(directory, fresh.size() + 1, parts[BuiltRuntime::header_failure]);
  // kbuild leaves each member as it must be for the next link: past objtool on some kernels, before it on others.
  Command link{{target::tool_for(*kbuild_.kernel().architecture, "ld"), "-r", "-z", "noexecstack", "-o", "runtime.o"},
               directory};
  for (size_t i = 1; i < stems.size(); i++) link.words.push_back(stems[i] + ".o");
  if (outcome.status == 0) outcome = run_tool(link, job_);
  if (outcome.status != 0) throw failure(outcome.output);
  parts[BuiltRuntime::object] = read_file(directory + "/runtime.o");

  const std::optional<Recipe> recipe = Recipe::record(directory);
  if (recipe && !recipe->finish_runtime.empty()) outcome = kbuild_.shell(recipe->finish_runtime);
  if (outcome.status != 0) throw failure(outcome.output);
  if (recipe) parts[BuiltRuntime::recipe] = recipe->to_bytes();
  parts[BuiltRuntime::recipe_object] = read_file(directory + "/runtime.o");
  parts[BuiltRuntime::features] = read_file(directory + "/" + kernel_features_header);
  if (earlier) parts[BuiltRuntime::keeper] = (*earlier)[BuiltRuntime::keeper];
  if (builds_keeper) parts[BuiltRuntime::keeper] = read_file(directory + "/" STP_KEEPER_NAME ".ko");
  const RuntimeUnits::Names absent = units.outside(wanted);
  parts[BuiltRuntime::absent] = join({absent.begin(), absent.end()}, " ");
  return pack({parts.begin(), parts.end()});
}

Outcome KernelRuntime::make_specimen(const std::string& directory, size_t file_count,
                                     std::string& header_failure) const {
  size_t steps = 0;
  const auto show_progress = [&](std::string_view output) {
    for (size_t at = output.find("CC [M]"); at != std::string_view::npos; at = output.find("CC [M]", at + 1)) steps++;
    job_.progress(fmt::format("Building the runtime for {}, once: {} of {} files", kbuild_.kernel().release,
                              std::min(steps, file_count), file_count));
  };
  show_progress("");
  Outcome outcome = kbuild_.make(directory, show_progress);
  if (outcome.status != 0) {
    header_failure = outcome.output;
    write_file(directory + "/second-try", "");
    outcome = kbuild_.make(directory, show_progress);
  }
  job_.progress("");
  return outcome;
}

Error KernelRuntime::failure(const std::string& output) const {
  const target::KernelCompiler& compiler = kbuild_.compiler();
  Diagnostic failure = build_failure(fmt::format("the runtime does not build for kernel {}", kbuild_.kernel().release),
                                     output, {.work_directory = job_.work_directory})
                           .diagnostic();
  if (compiler.is_substitute)
    failure.hint = fmt::format("{} stood in for {}, which the kernel was built with; {}", compiler.program,
                               compiler.wanted, target::how_to_install_compiler(compiler.wanted));
  return Error(failure);
}

}  // namespace spile::build
