# env: LANGUAGE=de
# Kernels in trees that are laid out as each distribution's are: their files are found, and what is missing is named.
# shellcheck source=/dev/null
source "$TEST_DIR/data/ordinary-user.sh"
# shellcheck disable=SC2153
here() { stap -r "$RELEASE" --dump-kernel | sed -n "s/^$1\t//p"; }
image=$(here image) debug=$(here debug)
export XDG_DATA_HOME=$PWD/none

mkdir tools
printf '#!/bin/sh\nexec "$@"\n' >tools/sudo
for installer in apt-get dnf pacman; do printf '#!/bin/sh\nexit 1\n' >"tools/$installer"; done
chmod +x tools/*

# place FILE [TARGET]
place() {
  mkdir -p "$(dirname "root/$1")"
  ln -s "${2:-$PWD/config}" "root/$1"
}
sed 's/^CONFIG_HZ=.*/CONFIG_HZ=123/' "$KERNEL_CONFIG" >config
in_root() { stap --sysroot root -r "$release" "$@"; }
hint() { exits 1 in_root "$@" 2>&1 | sed -n 's/^ *hint: //p'; }

# distribution OS-RELEASE RELEASE IMAGE CONFIG HEADERS DEBUG-FILE
distribution() {
  release=$2
  echo "-- $1"
  rm -rf root && mkdir -p root/etc "root/usr/lib/modules/$release"
  tr ';' '\n' <<<"$1" >root/usr/lib/os-release
  ln -s /usr/lib/os-release root/etc/os-release
  hint -l 'kernel.function("vfs_read")'
  place "${3//@/$release}" "$image"
  in_root -l 'kernel.function("vfs_read")'
  hint -p4 -e 'probe begin {}'
  hint -p2 -e 'probe kernel.statement("vfs_read@fs/read_write.c:*") {}'
  PATH=$PWD/tools:$PATH exits 1 stap-prep --no-vm --debug --sysroot root "$release" </dev/null |
    sed -nE 's/sudo //; /lacks|^Run/s/ *$//p'
  place "${4//@/$release}"
  in_root -p1 -e 'probe begin { println(%( CONFIG_HZ == "123" %? "configured" %: "not" %)) }' | grep -o configured
  mkdir -p "root/${5//@/$release}"
  [[ -z $6 ]] || place "${6//@/$release}" "$debug"
  in_root --dump-kernel | sed -nE "s|$PWD/root||; s|${release//+/[+]}|@|; /^(flavour|image|config|headers|debug)/p"
  [[ $(in_root --dump-releases) == "$release" ]]
}

distribution 'ID=debian;VERSION_ID="13"' 7.3.8+deb13-cloud-amd64 usr/lib/modules/@/vmlinuz usr/lib/modules/@/config \
  usr/src/linux-headers-@ usr/lib/debug/usr/lib/modules/@/vmlinux
distribution 'ID=linuxmint;ID_LIKE="ubuntu debian"' 6.8.0-45-generic boot/vmlinuz-@ boot/config-@ \
  usr/src/linux-headers-@ usr/lib/debug/boot/vmlinux-@
distribution 'ID=arch' 6.6.58-1-lts usr/lib/modules/@/vmlinuz usr/lib/modules/@/build/.config usr/lib/modules/@/build ''
distribution 'ID="rocky";ID_LIKE="rhel centos fedora"' 5.14.0-427.el9.x86_64+rt boot/vmlinuz-@ boot/config-@ \
  usr/src/kernels/@ usr/lib/debug/lib/modules/@/vmlinux
distribution 'ID=nixos' 6.6.58 boot/vmlinuz-@ boot/config-@ usr/lib/modules/@/build boot/vmlinux-@
distribution 'ID=fedora' 6.11.4-301.fc41.x86_64 usr/lib/modules/@/vmlinuz usr/lib/modules/@/config \
  usr/src/kernels/@ usr/lib/debug/lib/modules/@/vmlinux

echo "-- a damaged image gives way to the debug file, and is reported if there is none"
rm "root/usr/lib/modules/$release/vmlinuz"
head -c 100000 "$image" >"root/usr/lib/modules/$release/vmlinuz"
in_root -l 'kprobe.function("vfs_read")'
rm -r root/usr/lib/debug
exits 1 in_root -l 'kprobe.function("vfs_read")' 2>&1 | grep -o 'vmlinuz. is damaged'

echo "-- apt takes a release for neither a pattern nor a request to remove"
for release in 6.1.0-.+-amd64 "$RELEASE-"; do
  IFS=$'\t' read -ra words < <(stap -r "$release" --dump-packages | grep ^headers)
  LANGUAGE=C exits 100 "${words[@]:3}" --simulate "${words[2]}" 2>&1 | grep -m 1 -o 'Unable to locate package'
done

echo "-- Ubuntu's image"
unreadable() {
  mkdir -p root/{boot,etc,lib/modules/6.8.0-45-generic}
  echo ID=ubuntu >root/etc/os-release
  install -m 0 /dev/null root/boot/vmlinuz-6.8.0-45-generic
  for option in -r6.8 --vm; do
    stap --sysroot root "$option" -l 'kernel.function("vfs_read")' 2>&1 | sed -n "s|$PWD/root||; s/; or .*//; /vmlinuz/p"
  done
}
as_ordinary_user unreadable
