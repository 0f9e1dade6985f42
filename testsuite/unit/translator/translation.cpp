#include "translation.hpp"

#include "base/installation.hpp"
#include "emit/emit.hpp"
#include "ir/printer.hpp"
#include "probes/targets.hpp"
#include "sema/elaborate.hpp"
#include "syntax/printer.hpp"

namespace spile::test {
namespace {

const Cache& shared_cache() {
  static const TemporaryDirectory folder;
  static Diagnostics ignored([](const Diagnostic& /*diagnostic*/, bool /*is_error*/) {});
  static const Cache cache(folder.path(), ignored);
  return cache;
}

void run_passes(const std::string& script, const TranslationSettings& settings, Sources& sources,
                Diagnostics& diagnostics, Translation& result) {
  library::Settings tapsets{settings.include_path};
  if (settings.uses_standard_tapsets) tapsets.search_path.emplace_back(SPILE_SOURCE_DIR "/tapset");
  const syntax::Environment environment{.arguments = settings.arguments,
                                        .runtime = "user",
                                        .language_level = language_level,
                                        .guru_mode = true,
                                        .kernel_release = [] { return "6.9.3-test"; }};
  library::Library library(tapsets, environment, sources, shared_cache(), diagnostics);
  const ast::File& file = library.add_script("t.stp", script);
  if (diagnostics.failed()) return;
  result.printed = syntax::print(file);
  if (settings.last_pass == 1) return;

  library.add_tapsets();
  probes::Targets targets({}, shared_cache(), diagnostics);
  const ir::Program program = sema::elaborate(library, probes::builtin_probe_points(), targets,
                                              {.guru_mode = true, .backend = ir::user_backend}, diagnostics);
  if (diagnostics.failed()) return;
  result.ir = ir::print(program);
  if (settings.last_pass > 2)
    result.code = emit::emit(plan::Plan(program, ir::kernel_backend, std::nullopt), {}).script;
}

}  // namespace

Translation translate(const std::string& script, const TranslationSettings& settings) {
  Translation result;
  Sources sources;
  Diagnostics diagnostics([&](const Diagnostic& diagnostic, bool is_error) {
    (is_error ? result.errors : result.warnings).push_back(diagnostic.tag);
    result.messages += render(diagnostic, is_error ? "error" : "WARNING", false);
  });
  try {
    run_passes(script, settings, sources, diagnostics, result);
  } catch (const TooManyErrors&) {
    result.errors.emplace_back("too-many-errors");
  }
  return result;
}

}  // namespace spile::test
