// --format
#pragma once

#include <string>

#include "abi/records.h"

namespace spile {

enum class Format { text, json, ctf };

/// Throws if there is no such format.
Format parse_output_format(const std::string& name);
const char* name_of(Format format);
/// What a script must write for the sake of that format.
stp_record_form record_form_for(Format format);

}  // namespace spile
