#include "base/output_format.hpp"

#include <fmt/core.h>

#include <array>

#include "base/diagnostics.hpp"
#include "base/files.hpp"

namespace spile {

Format parse_output_format(const std::string& name) {
  for (const Format format : {Format::text, Format::json, Format::ctf}) {
    if (name == name_of(format)) return format;
  }
  throw Error("usage", fmt::format("'{}' does not suit --format", name), "use text, json or ctf");
}

const char* name_of(Format format) {
  return std::array{"text", "json", "ctf"}[static_cast<size_t>(format)];
}

stp_record_form record_form_for(Format format) {
  return std::array{STP_FORM_TEXT, STP_FORM_ALL, STP_FORM_EVENTS}[static_cast<size_t>(format)];
}

std::vector<ProfileFiles::Named> ProfileFiles::named() const {
  std::vector<Named> files;
  if (flame_graph) files.push_back({"--flamegraph", *flame_graph});
  if (pprof) files.push_back({"--pprof", *pprof});
  return files;
}

void ProfileFiles::check_are_distinct(const std::vector<std::string>& inputs,
                                      const std::optional<std::string>& output_file) const {
  // They need not exist yet.
  const auto place_of = [](const std::string& path) {
    return real_path(real_path(directory_name(path)) + "/" + base_name(path));
  };
  std::vector<Named> earlier;
  if (output_file) earlier.push_back({"-o", *output_file});
  for (const Named& file : named()) {
    check_is_no_input(file.path, file.option, inputs);
    for (const Named& other : earlier) {
      if (place_of(other.path) != place_of(file.path) || (file_exists(file.path) && !is_regular_file(file.path)))
        continue;
      throw Error("usage", fmt::format("{} and {} both name '{}'", other.option, file.option, file.path),
                  "give each a file of its own");
    }
    earlier.push_back(file);
  }
}

}  // namespace spile
