#include "base/installation.hpp"

#include <elf.h>
#include <fmt/core.h>
#include <link.h>
#include <sys/utsname.h>

#include "base/files.hpp"
#include "base/text.hpp"

namespace spile {
namespace {

const std::string& prefix() {
  static const std::string path = directory_name(directory_name(real_path("/proc/self/exe")));
  return path;
}

/// The first object that dl_iterate_phdr visits is the program, and its notes hold the linker's build ID.
int append_program_notes(dl_phdr_info* program, size_t /*size*/, void* notes) {
  for (int i = 0; i < program->dlpi_phnum; i++) {
    const Elf64_Phdr& segment = program->dlpi_phdr[i];
    if (segment.p_type != PT_NOTE) continue;
    const auto* start = reinterpret_cast<const char*>(program->dlpi_addr + segment.p_vaddr);
    static_cast<std::string*>(notes)->append(start, segment.p_filesz);
  }
  return 1;
}

}  // namespace

std::string version_banner(const std::string& role) {
  return fmt::format("Systemtap {} (version {}, Spile {})", role, language_level, SPILE_VERSION);
}

std::string installed_program(const std::string& name) {
  return prefix() + "/bin/" + name;
}

std::string installed_helper(const std::string& name) {
  return prefix() + "/" SPILE_LIBEXEC_DIR "/" + name;
}

std::string installed_data(const std::string& name) {
  return real_path(prefix() + "/" SPILE_DATA_DIR "/" + name);
}

const std::string& program_identity() {
  static const std::string identity = [] {
    std::string notes;
    dl_iterate_phdr(append_program_notes, &notes);
    return to_hex(notes);
  }();
  return identity;
}

std::string running_release() {
  utsname names{};
  uname(&names);
  return names.release;
}

}  // namespace spile
