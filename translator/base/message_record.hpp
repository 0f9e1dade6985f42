// The one typed record of abi/records.h that a script does not write.
#pragma once

#include <string>
#include <string_view>

namespace spile {

/// The line that carries a warning or an error. `text` starts with its prefix.
std::string message_record(std::string_view text);
bool is_message_record(std::string_view line);

}  // namespace spile
