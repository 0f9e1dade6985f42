#include "build/kernel_features.hpp"

#include <fmt/core.h>

#include <set>

#include "base/text.hpp"

namespace spile::build {
namespace {

/// One run of the compiler makes all the trials. Each is a function in a file of its own name, which any complaint
/// about it mentions.
constexpr const char* trial_rules = R"(features := $(obj)/runtime/kernel_features.h
trials := $(obj)/trials/all.log
$(trials): $(header).gch
	@$(CC) $(filter-out -Wp$(comma)-M%,$(c_flags)) $(if $(CONFIG_CC_IS_CLANG),-ferror-limit=0) -w -fsyntax-only \
	  $(obj)/trials/all.c 2>$@ || true
$(features): $(trials)
	@{ cat $(obj)/trials/known.h; for name in $(trial-names); do \
	  if grep -q "trial-of-$$name:" $<; then has=0; else has=1; fi; echo "#define STP_HAS_$$name $$has"; done; } >$@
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

  std::string names = "trial-names :=";
  std::string trials;
  for (const std::string& line : split(sources.files().at("linux/compat/trials.txt"), "\n")) {
    if (line.starts_with('#')) continue;
    const size_t space = line.find(' ');
    names += " " + line.substr(0, space);
    trials += fmt::format("#line 1 \"trial-of-{0}\"\nvoid stp_trial_of_{0}(void) {{ (void)({1}); }}\n",
                          line.substr(0, space), line.substr(space + 1));
  }
  write_file(directory + "/trials/all.c", trials);
  return names + "\n" + trial_rules;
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
