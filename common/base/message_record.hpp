// The typed records of abi/records.h that stap and staprun write too.
#pragma once

#include <string>
#include <string_view>

namespace spile {

/// The line that carries a warning or an error. `text` starts with its prefix.
std::string message_record(std::string_view text);
std::string text_record(std::string_view text);
bool is_message_record(std::string_view line);

}  // namespace spile
