// Where Spile's own files are, relative to the running program, and which release this is.
#pragma once

#include <string>

namespace spile {

/// The SystemTap release whose language Spile follows.
constexpr const char* language_level = "5.0";

/// The first line of -V. Wrappers take the first "version N.N" in it for SystemTap's.
std::string version_banner(const std::string& role);

std::string installed_program(const std::string& name);
std::string installed_helper(const std::string& name);
/// `name` is "tapset" or "runtime".
std::string installed_data(const std::string& name);
/// Changes with every build of this program, so that it never trusts what another build cached.
const std::string& program_identity();

/// Of this machine's kernel.
std::string running_release();

}  // namespace spile
