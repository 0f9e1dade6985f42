// Feeds scripts to the preprocessor, the parser, the semantic pass and the emitter.
// instrument: testsuite/unit/translator/translation.cpp translator/syntax/*.cpp translator/sema/*.cpp
// instrument: translator/ir/*.cpp translator/plan/*.cpp
// instrument: translator/emit/*.cpp common/base/source.cpp common/base/diagnostics.cpp
// instrument: common/base/text.cpp translator/probes/pattern_tree.cpp translator/probes/timer.cpp
// seeds: testsuite/parse/*.stp testsuite/semantic/*.stp testsuite/run/language/*.stp
#include <cstdint>
#include <cstdio>
#include <cstdlib>

#include "../unit/translator/translation.hpp"
#include "base/files.hpp"

namespace {

/// Reading the standard tapsets for every input would take most of the time.
const std::string& small_tapset_folder() {
  static const spile::TemporaryDirectory folder;
  const std::string path = folder.path() + "/small.stp";
  if (!spile::file_exists(path)) {
    spile::write_file(path,
                      "function exit() @native() function error(s:string) @native(raises)\n"
                      "function strlen:long(s:string) @native(pure) probe oneshot += begin { exit() }");
  }
  return folder.path();
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using spile::test::translate;
  const spile::test::Translation result = translate(
      {data, data + size},
      {.arguments = {"1", "a + \"b\""}, .include_path = {small_tapset_folder()}, .uses_standard_tapsets = false});
  if (result.printed.empty()) return 0;
  const spile::test::Translation again = translate(result.printed, {.last_pass = 1, .uses_standard_tapsets = false});
  // Printing adds parentheses, which can take a script past the limit on nesting.
  if (again.printed == result.printed || (!again.errors.empty() && again.errors[0] == "nesting-limit")) return 0;
  std::fprintf(stderr, "This does not parse back to itself:\n%s\n%s", result.printed.c_str(), again.messages.c_str());
  std::abort();
}
