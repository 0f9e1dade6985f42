// How numbers, types and names are spelt in C.
#pragma once

#include <string>
#include <vector>

#include "ir/node.hpp"

namespace spile::emit {

std::string c_number(int64_t value);
std::string c_statistic(ir::Statistic statistic);
/// "stp_s64 " or "const struct stp_string *".
const char* c_type(ir::Type type);
/// Generated names start with a letter and a number, so no name in a script can clash with C or the runtime.
std::string c_name(char kind, size_t index, const std::string& name);
/// The declaration of a C function that takes the context, perhaps `extra`, a string result and then `parameters`.
std::string c_signature(const std::string& name, ir::Type result, const std::string& extra,
                        const std::vector<std::string>& parameters);
/// The runtime's function for a native or a primitive.
std::string c_symbol(const ir::Node& call);
std::string c_prototype(const ir::Native& native);

}  // namespace spile::emit
