#include "vm/programs.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "base/diagnostics.hpp"
#include "base/files.hpp"
#include "base/installation.hpp"
#include "base/subprocess.hpp"
#include "base/text.hpp"

namespace spile::vm {

std::optional<std::string> find_emulator(const target::Architecture& architecture) {
  if (std::optional<std::string> found = find_program(architecture.emulator)) return found;
  // RHEL's.
  constexpr const char* hidden = "/usr/libexec/qemu-kvm";
  return &architecture == &target::own_architecture() && is_regular_file(hidden) ? std::optional<std::string>(hidden)
                                                                                 : std::nullopt;
}

GuestPrograms guest_programs(const target::Architecture& architecture) {
  if (&architecture == &target::own_architecture())
    return {installed_helper("guest-init"), installed_helper("guest-agent"), installed_program("staprun")};
  Pipe answer;
  Subprocess builder({.words = {installed_helper("build-guest-programs"), std::string(architecture.debian_name)},
                      .descriptors = {{STDOUT_FILENO, answer.write_end.get()}}});
  answer.write_end.close();
  const std::string prefix(trim(read_all(answer.read_end.get()).value_or("")));
  if (builder.wait() != 0)
    throw Error("guest-failed", fmt::format("a guest for {} has no staprun, for the reason above", architecture.title));
  return {prefix + "/libexec/spile/guest-init", prefix + "/libexec/spile/guest-agent", prefix + "/bin/staprun"};
}

std::vector<std::string> file_server_words() {
  // The program in Rust. Debian 13 also links to it from the older one's place, so it is looked for first.
  for (const std::string& path : {std::string("/usr/libexec/virtiofsd"), std::string("/usr/lib/virtiofsd"),
                                  find_program("virtiofsd").value_or("")}) {
    if (!is_regular_file(path)) continue;
    // The guest's overlay cannot look into a mount that is announced as one.
    return {path,
            "--fd=3",
            "--rlimit-nofile=0",
            "--shared-dir=/",
            "--sandbox=chroot",
            "--cache=always",
            "--log-level=error",
            "--no-announce-submounts"};
  }
  constexpr const char* of_qemu_7 = "/usr/lib/qemu/virtiofsd";
  if (!is_regular_file(of_qemu_7)) return {};
  return {of_qemu_7, "--fd=3", "--rlimit-nofile=0", "-o", "source=/,sandbox=chroot,cache=always,log_level=err"};
}

}  // namespace spile::vm
