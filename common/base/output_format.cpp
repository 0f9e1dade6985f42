#include "base/output_format.hpp"

#include <fmt/core.h>

#include <array>

#include "base/diagnostics.hpp"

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

}  // namespace spile
