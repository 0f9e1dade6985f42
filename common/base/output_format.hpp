// --format, --flamegraph and --pprof
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "abi/records.h"

namespace spile {

enum class Format { text, json, ctf };

/// Throws if there is no such format.
Format parse_output_format(const std::string& name);
const char* name_of(Format format);
/// What a script must write for the sake of that format.
stp_record_form record_form_for(Format format);

/// The files that are made of a script's stacks.
struct ProfileFiles {
  struct Named {
    const char* option;
    std::string path;
  };

  std::optional<std::string> flame_graph;
  std::optional<std::string> pprof;

  bool any() const { return flame_graph || pprof; }
  std::vector<Named> named() const;
  /// Throws if one would write over an input, over the other, or over the file of -o.
  void check_are_distinct(const std::vector<std::string>& inputs, const std::optional<std::string>& output_file) const;
};

}  // namespace spile
