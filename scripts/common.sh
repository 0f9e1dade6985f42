# shellcheck shell=bash
# What scripts/quick-start and scripts/test share. They source it from the checkout's root.

# A checkout that two releases of Debian share needs a build for each.
build_folder=${SPILE_BUILD_FOLDER:-build}

build_packages=(
  g++ make cmake ninja-build pkg-config antlr4 libantlr4-runtime-dev libboost-program-options-dev libfmt-dev
  libdw-dev libelf-dev libbpf-dev libdebuginfod-dev libxxhash-dev liblzma-dev libzstd-dev liblz4-dev zlib1g-dev
  libarchive-dev libseccomp-dev libjansson-dev libzydis-dev libprotozero-dev libiberty-dev clang
)
# The kernel's build tools need libssl, and the compiler that g++ brings. uidmap lets an ordinary user serve a guest files.
guest_packages=(qemu-system-x86 uidmap kmod xz-utils debian-archive-keyring)
test_packages=(
  dpkg-dev file groff-base
  ccache libgtest-dev libgmock-dev dejagnu clang-format clang-tidy shellcheck python3 gpg gpg-agent
  systemtap-sdt-dev util-linux procps busybox-static e2fsprogs dwz iproute2 babeltrace2 liblttng-ctl-dev
  openssh-client openssh-server openssl libnss3 golang-go rustc gdb musl-tools lld strace libjemalloc2 chromium systemd curl
  libpython3-dev nodejs default-jdk-headless neovim spin libc6-dev-i386 lib32gcc-12-dev
  g++-aarch64-linux-gnu qemu-system-arm
)
# What the tests run in an arm64 guest, beyond what fetch-kernel gets by itself.
arm64_packages=(systemtap-sdt-dev diffutils perl-base python3 iproute2 e2fsprogs curl libjemalloc2 busybox-static strace libgomp1 binutils)
# From Debian 13 on, QEMU has no virtiofsd of its own, binutils has no dwp, promtool has a package of its own, and
# the tests' 6.1 kernel names a compiler that is not the default.
if grep -qx VERSION_CODENAME=bookworm /etc/os-release; then
  guest_packages+=(libssl3)
else
  guest_packages+=(libssl3t64 virtiofsd)
  test_packages+=(lib32gcc-14-dev gcc-12 binutils-gold promtool)
fi

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

install_missing() {
  local package missing=()
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing ${missing[*]}"
  as_root apt-get update -qq
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

install_for_running() { install_missing "${build_packages[@]}" "${guest_packages[@]}"; }
install_for_testing() {
  install_missing "${build_packages[@]}" "${guest_packages[@]}" "${test_packages[@]}"
  command -v promtool >/dev/null || unpack_promtool
}

# Debian 12 has it only in the server's package, which would start a service if it were installed.
unpack_promtool() {
  local folder
  folder=$(mktemp -d)
  as_root apt-get update -qq
  (cd "$folder" && apt-get download -qq prometheus && dpkg-deb -x prometheus_*.deb .)
  as_root install "$folder/usr/bin/promtool" /usr/local/bin/
  rm -r "$folder"
}

# After the build, since fetch-kernel asks stap which kernels are here.
provide_kernel() {
  "$build_folder"/libexec/spile/fetch-kernel "$@"
}

provide_arm64_kernel() {
  local package options=()
  for package in "${arm64_packages[@]}"; do options+=(--with "$package"); done
  provide_kernel -a arm64 "${options[@]}" "$@"
}

# build [CMAKE-OPTION...]
build() {
  local generator=(-G Ninja)
  [[ ! -f $build_folder/CMakeCache.txt ]] || generator=()
  cmake -B "$build_folder" "${generator[@]}" --log-level=WARNING "$@"
  # With paths made relative to the checkout, ccache serves every clone.
  CCACHE_BASEDIR=$PWD cmake --build "$build_folder" --parallel "$(nproc)"
}
