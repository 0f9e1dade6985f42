// The typed records of abi/records.h that stap and staprun write too.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace spile {

/// The line that carries a warning or an error. `text` starts with its prefix.
std::string message_record(std::string_view text);
std::string stack_record(std::string_view label, std::string_view frames, std::string_view unit, int64_t count);
bool is_message_record(std::string_view line);

}  // namespace spile
