# shellcheck shell=bash
# What scripts/quick-start and scripts/test share. They source it from the checkout's root.

build_packages=(
  g++ make cmake ninja-build pkg-config antlr4 libantlr4-runtime-dev libboost-program-options-dev libfmt-dev
  libdw-dev libelf-dev libbpf-dev libdebuginfod-dev libxxhash-dev liblzma-dev libzstd-dev liblz4-dev zlib1g-dev
  libjansson-dev
)
# The kernel's build tools need gcc-12 and libssl3. uidmap lets an ordinary user serve files to a guest.
guest_packages=(qemu-system-x86 uidmap gcc-12 libssl3 kmod xz-utils)
test_packages=(
  dpkg-dev file groff-base
  ccache libgtest-dev libgmock-dev dejagnu clang clang-format clang-tidy shellcheck python3 python3.11
  systemtap-sdt-dev util-linux procps busybox-static e2fsprogs dwz iproute2 babeltrace2 liblttng-ctl-dev
  openssh-client openssh-server openssl libnss3
)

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
install_for_testing() { install_missing "${build_packages[@]}" "${guest_packages[@]}" "${test_packages[@]}"; }

# Old package lists name kernels that the archive no longer has.
provide_kernel() {
  scripts/fetch-kernel "$@" && return
  echo "Trying again with fresh package lists"
  as_root apt-get update -qq
  scripts/fetch-kernel "$@"
}

# build [CMAKE-OPTION...]
build() {
  local generator=(-G Ninja)
  [[ ! -f build/CMakeCache.txt ]] || generator=()
  cmake -B build "${generator[@]}" --log-level=WARNING "$@"
  # With paths made relative to the checkout, ccache serves every clone.
  CCACHE_BASEDIR=$PWD cmake --build build --parallel "$(nproc)"
}
