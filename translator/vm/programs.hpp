// Where distributions put the two programs that make up a guest.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "elf/architecture.hpp"

namespace spile::vm {

std::optional<std::string> find_emulator(const target::Architecture& architecture);

/// The paths of Spile's own programs that run in a guest.
struct GuestPrograms {
  std::string init, agent, staprun;
};

/// Those of another architecture than this machine's are compiled if they are missing or stale.
GuestPrograms guest_programs(const target::Architecture& architecture);

/// The words that start a virtiofsd which serves / on the listening socket in descriptor 3; empty if there is none.
std::vector<std::string> file_server_words();

}  // namespace spile::vm
