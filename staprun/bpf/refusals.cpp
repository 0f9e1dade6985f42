#include "staprun/bpf/refusals.hpp"

#include <fmt/core.h>
#include <linux/capability.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>

#include "base/text.hpp"
#include "staprun/load/lockdown.hpp"

namespace spile::staprun::bpf {

Error locked_down() {
  return {"locked-down", "the kernel is in confidentiality lockdown, which lets no BPF program read its memory",
          "boot with lockdown=integrity, or add --vm to run the script in a throw-away guest"};
}

void check_surroundings() {
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> sets{};
  syscall(SYS_capget, &header, sets.data());
  const auto has = [&](int capability) {
    return (sets.at(CAP_TO_INDEX(capability)).effective & CAP_TO_MASK(capability)) != 0;
  };
  std::vector<std::string> missing;
  if (!has(CAP_SYS_ADMIN) && !has(CAP_BPF)) missing.emplace_back("CAP_BPF");
  if (!has(CAP_SYS_ADMIN) && !has(CAP_PERFMON)) missing.emplace_back("CAP_PERFMON");
  if (!missing.empty()) {
    throw Error("not-root", fmt::format("tracing with BPF needs {}, which this process lacks", join(missing, " and ")),
                "run it with sudo, or add --vm to run the script in a throw-away guest");
  }
  // The kernel gives its first namespace this number always.
  constexpr ino_t first_pid_namespace = 0xEFFFFFFC;
  if (struct stat own = {}; stat("/proc/self/ns/pid", &own) == 0 && own.st_ino != first_pid_namespace) {
    throw Error("bpf-lacks", "--runtime=bpf cannot run inside a PID namespace: it would take other processes for these",
                "run it outside the container, or in one that shares the host's processes");
  }
  if (lockdown_level() == "confidentiality") throw locked_down();
}

Error refusal(const std::string& what) {
  if (errno == ENOSYS)
    return {"kernel-lacks", what + ": this kernel was built without CONFIG_BPF_SYSCALL", "run the script as a module"};
  return system_error(
      what, errno == EPERM || errno == EACCES ? "a container's or a security module's policy may forbid BPF here" : "");
}

}  // namespace spile::staprun::bpf
