# One command runs a script on an x86-64 host and on an arm64 one.
# needs: program:aarch64-linux-gnu-gcc program:qemu-system-aarch64
"$SOURCE_DIR/scripts/fetch-kernel" -a arm64 --with openssh-server --with iproute2 6.12 >/dev/null
new_architecture=arm64
new_path=$("$(dirname "$(command -v stap)")/../libexec/spile/build-guest-programs" arm64)/bin:/usr/sbin:/usr/bin
# shellcheck source=testsuite/host/data/ssh-guests.sh
source "$SOURCE_DIR/testsuite/host/data/ssh-guests.sh"
stap --remote old --remote new --remote-prefix -e '
  probe kernel.function("schedule") {
    println(%( arch == "arm64" %? "arm64 " %: "x86_64 " %), ppfunc())
    exit()
  }' | sort -u
stop_guests
