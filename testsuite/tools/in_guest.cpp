// Runs any command in the guest that 'stap --vm' uses, with a scratch disk.
#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "base/subprocess.hpp"
#include "base/text.hpp"
#include "vm/guest.hpp"
#include "vm/guest_kernel.hpp"

namespace {

constexpr int64_t scratch_disk_bytes = int64_t{64} << 20;
constexpr int status_if_guest_failed = 125;
constexpr int signal_status_base = 128;

}  // namespace

int main(int argc, char** argv) {
  if (argc < 2) {
    fmt::print(stderr,
               "usage: in-guest KERNEL [COMMAND [ARGUMENT...]]\nWith no command, prints the kernel's release and build "
               "folder.\nSPILE_ARCHITECTURE chooses another than this machine's.\n");
    return 2;
  }
  try {
    const spile::target::KernelFiles kernel = spile::vm::choose_guest_kernel(
        argv[1], "", spile::target::architecture_named(spile::environment_variable("SPILE_ARCHITECTURE")), false);
    if (argc == 2) {
      fmt::print("{}\n{}\n", kernel.release, kernel.build_directory);
      return 0;
    }
    const int64_t ssh_port = spile::parse_integer(spile::environment_variable("GUEST_SSH_PORT")).value_or(0);
    return spile::vm::run_in_guest({.kernel = kernel,
                                    .words = {argv + 2, argv + argc},
                                    .forwards_input = true,
                                    .scratch_disk_bytes = scratch_disk_bytes,
                                    .ssh_port = static_cast<int>(ssh_port)});
  } catch (const spile::Error& error) {
    fmt::print(stderr, "{}", render(error.diagnostic(), "ERROR", false));
    return status_if_guest_failed;
  } catch (const spile::Interrupted& interruption) {
    return signal_status_base + interruption.signal_number;
  }
}
