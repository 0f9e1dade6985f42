// Runs passes 1 to 3 on a script, with no kernel, for tests and for the fuzzer.
#pragma once

#include <string>
#include <vector>

namespace spile::test {

struct TranslationSettings {
  int last_pass = 3;
  std::vector<std::string> arguments;
  std::vector<std::string> include_path;
  bool uses_standard_tapsets = true;
};

struct Translation {
  std::string printed;  ///< What -p1 shows.
  std::string ir;       ///< What -p2 shows.
  std::string code;
  std::vector<std::string> errors, warnings;  ///< Their tags.
  std::string messages;                       ///< As the user sees them.
};

Translation translate(const std::string& script, const TranslationSettings& settings = {});

}  // namespace spile::test
