#include "staprun/sampler/loadable.hpp"

#include <elf.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <cstring>

#include "staprun/sampler/system.hpp"

namespace spile::sampler {
namespace {

constexpr std::string_view system_loader = STP_SYSTEM_LOADER;
constexpr int most_nested_scripts = 5;

/// As much as the kernel reads of a script's first line.
using Head = std::array<char, 256>;

class ProgramFile {
 public:
  explicit ProgramFile(const char* path)
      : descriptor_(call_kernel(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {}
  ProgramFile(const ProgramFile&) = delete;
  ProgramFile& operator=(const ProgramFile&) = delete;
  ~ProgramFile() {
    if (descriptor_ >= 0) call_kernel(SYS_close, descriptor_);
  }

  /// What the file lacks is zeros.
  template <typename Contents>
  Contents read(uint64_t offset) const {
    Contents contents{};
    call_kernel(SYS_pread64, descriptor_, &contents, sizeof contents, offset);
    return contents;
  }

  Head read_text(uint64_t offset) const {
    Head text = read<Head>(offset);
    text.back() = '\0';
    return text;
  }

 private:
  long descriptor_;
};

Obstacle obstacle_in_elf(const ProgramFile& file, const char* path) {
  const auto header = file.read<Elf64_Ehdr>(0);
  if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0) return {};
  if (header.e_ident[EI_CLASS] != ELFCLASS64) return {"it is a 32-bit program", true};
  if (header.e_machine != STP_OWN_ELF_MACHINE) return {"it is built for another processor", true};
  for (size_t i = 0; i < header.e_phnum; i++) {
    const auto segment = file.read<Elf64_Phdr>(header.e_phoff + i * sizeof(Elf64_Phdr));
    if (segment.p_type != PT_INTERP) continue;
    if (file.read_text(segment.p_offset).data() == system_loader) return {};
    return {"its C library is not this system's glibc", true};
  }
  const bool is_the_loader = std::strstr(path, "/ld-linux") || std::strstr(path, "/ld.so");
  return {is_the_loader ? nullptr : "it is statically linked"};
}

const char* privilege_of(const char* path, const struct stat& status) {
  const bool changes_user = (status.st_mode & S_ISUID) != 0 && status.st_uid != getuid();
  const bool changes_group = (status.st_mode & S_ISGID) != 0 && status.st_gid != getgid();
  if (changes_user || changes_group) return "it is setuid or setgid";
  const bool has_capabilities = getuid() != 0 && call_kernel(SYS_getxattr, path, "security.capability", nullptr, 0) > 0;
  return has_capabilities ? "it has file capabilities" : nullptr;
}

}  // namespace

Obstacle find_obstacle(const char* program) {
  Head interpreter{};
  for (int depth = 0; depth < most_nested_scripts; depth++) {
    struct stat status {};
    if (call_kernel(SYS_newfstatat, AT_FDCWD, program, &status, 0) != 0 || !S_ISREG(status.st_mode)) break;
    const ProgramFile file(program);
    const Head head = file.read_text(0);
    if (!std::string_view(head.data()).starts_with("#!")) {
      const Obstacle obstacle = obstacle_in_elf(file, program);
      return obstacle.reason ? obstacle : Obstacle{privilege_of(program, status)};
    }
    const char* name = head.data() + 2 + std::strspn(head.data() + 2, " \t");
    set_text(interpreter, {name, std::strcspn(name, " \t\n")});
    program = interpreter.data();
  }
  return {};
}

}  // namespace spile::sampler
