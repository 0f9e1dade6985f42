// A script takes one of two paths to its module: the commands that kbuild recorded for the specimen, or plain make.
#include <fmt/core.h>

#include <algorithm>

#include "abi/keeper.h"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "build/kernel_features.hpp"
#include "build/kernel_runtime.hpp"
#include "build/recipe.hpp"
#include "elf/elf_file.hpp"

namespace spile::build {
namespace {

class ModuleBuilder {
 public:
  ModuleBuilder(const Job& job, const target::KernelFiles& kernel, const Cache& cache)
      : job_(job), cache_(cache), kbuild_(job, kernel), runtime_(job, kbuild_, cache) {}

  Blob build() {
    const std::string key = "module-" + digest({runtime_.key(), job_.name, job_.script,
                                                job_.use_plain_make ? "make" : "", job_.is_strict ? "strict" : ""});
    // Embedded C may include headers that the key does not cover.
    const bool is_cacheable = job_.embedded.empty() && job_.reuse_result && !job_.sign_keeper;
    if (const std::optional<Blob> built = is_cacheable ? cache_.load(key) : std::nullopt) {
      job_.log("Using the cached module");
      return *built;
    }

    const BuiltRuntime runtime = runtime_.provide();
    lay_out_work(job_);
    write_file(in_work(base_name(kernel_features_header)), runtime[BuiltRuntime::features]);
    if (job_.needs_keeper && !runtime[BuiltRuntime::keeper].empty()) include_keeper(runtime[BuiltRuntime::keeper]);
    const bool needs_make = !job_.embedded.empty() || job_.use_plain_make;
    const std::string setback =
        needs_make ? "" : replay(runtime[BuiltRuntime::recipe], runtime[BuiltRuntime::recipe_object]);
    if (needs_make || !setback.empty()) build_with_make(runtime[BuiltRuntime::object]);
    // Only now, since make explains a real error better.
    refuse_if_strict("the runtime was built without its precompiled header", runtime[BuiltRuntime::header_failure]);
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

  void include_keeper(std::string_view keeper) const {
    const std::string path = in_work("stap-keeper");
    write_file(path, keeper);
    if (job_.sign_keeper) job_.sign_keeper(path);
    const std::string assembly =
        fmt::format(".pushsection {}\n.incbin {}\n.popsection", STP_KEEPER_SECTION, c_quote(path));
    write_file(in_work("stap-script.c"), fmt::format("{}__asm__({});\n", job_.script, c_quote(assembly)));
  }

  /// Returns why make must do it after all, or nothing.
  std::string replay(std::string_view specimen, std::string_view runtime) const {
    if (specimen.empty()) return "kbuild's commands are in a form that is not recognised";
    const Recipe recipe = Recipe::from_bytes(specimen).adapted(job_.name, job_.work_directory);
    const Outcome compiled = kbuild_.shell(recipe.compile);
    if (compiled.status != 0) return "the recorded compiler command failed\n" + compiled.output;
    for (const std::string& symbol : read_symbols(read_file(in_work("stap-script.o"))).undefined) {
      if (!recipe.available.contains(symbol)) return fmt::format("it imports {}, which needs modpost", symbol);
    }
    write_file(in_work("stap-runtime.o"), runtime);
    for (const auto& [file, bytes] : recipe.objects) write_file(in_work(file), bytes);
    const Outcome linked = kbuild_.shell(recipe.link);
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
    write_file(in_work("Kbuild"),
               Kbuild::file_for(job_.name, stems) + add_built_object(job_.work_directory, "stap-runtime", runtime));
    const Outcome outcome = kbuild_.make(job_.work_directory);
    if (outcome.status != 0 || skipped_objtool())
      throw build_failure("the script does not compile", outcome.output, job_);
  }

  const Job& job_;
  const Cache& cache_;
  Kbuild kbuild_;
  KernelRuntime runtime_;
};

}  // namespace

Blob build_module(const Job& job, const target::KernelFiles& kernel, const Cache& cache) {
  return ModuleBuilder(job, kernel, cache).build();
}

}  // namespace spile::build
