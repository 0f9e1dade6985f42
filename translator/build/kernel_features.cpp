#include "build/kernel_features.hpp"

#include <fmt/core.h>

#include <set>

#include "base/text.hpp"

namespace spile::build {
namespace {

constexpr const char* trial_rules = R"(trials := $(patsubst %.c,%.result,$(wildcard $(obj)/trials/*.c))
$(trials): %.result: %.c $(header).gch
	@if $(CC) $(filter-out -Wp$(comma)-M%,$(c_flags)) -w -fsyntax-only $< 2>$*.log; then has=1; else has=0; fi; \
	  echo "#define STP_HAS_$(notdir $*) $$has" >$@
features := $(obj)/runtime/kernel_features.h
$(features): $(trials)
	@cat $(obj)/trials/known.h $(trials) >$@
)";

/// The symbols that compat/ asks about, as STP_EXPORTS_symbol.
std::set<std::string> symbols_asked_about(const RuntimeSources& sources) {
  const std::string prefix = "STP_EXPORTS_";
  std::set<std::string> symbols;
  for (const auto& [path, text] : sources.files()) {
    if (!path.starts_with("linux/compat/")) continue;
    for (const std::string& word : split(text, " \t\n!()&|")) {
      if (word.starts_with(prefix)) symbols.insert(word.substr(prefix.size()));
    }
  }
  return symbols;
}

}  // namespace

std::string lay_out_trials(const std::string& directory, const RuntimeSources& sources,
                           const target::KernelSupport& support) {
  make_directories(directory + "/trials");
  std::string known;
  for (const target::RuntimePart& part : target::runtime_parts())
    known += fmt::format("#define STP_HAS_{}_PART {:d}\n", part.name, support.has(part));
  for (const std::string& symbol : symbols_asked_about(sources))
    known += fmt::format("#define STP_EXPORTS_{} {:d}\n", symbol, support.exports(symbol));
  write_file(directory + "/trials/known.h", known);

  for (const std::string& line : split(sources.files().at("linux/compat/trials.txt"), "\n")) {
    if (line.starts_with('#')) continue;
    const size_t space = line.find(' ');
    write_file(fmt::format("{}/trials/{}.c", directory, line.substr(0, space)),
               fmt::format("void stp_trial(void) {{ (void)({}); }}\n", line.substr(space + 1)));
  }
  return trial_rules;
}

std::vector<std::string> supported_stems(const RuntimeSources& sources, const target::KernelSupport& support) {
  std::vector<std::string> stems = sources.stems();
  for (const target::RuntimePart& part : target::runtime_parts()) {
    if (support.has(part)) continue;
    for (const std::string_view stem : part.stems) std::erase(stems, fmt::format("linux/{}", stem));
  }
  return stems;
}

}  // namespace spile::build
