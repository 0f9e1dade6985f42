#!/bin/bash
# -r takes a kernel's build tree: the release comes from its headers, and the symbols and types from its vmlinux.
# shellcheck disable=SC2016
headers=$("$IN_GUEST" "$RELEASE" | tail -n 1)
root=${headers%/lib/modules/*}
script='probe kernel.function("vfs_read") { println($count) }'

mkdir -p 'a tree/include/generated' nothing
cp "$headers/include/generated/utsrelease.h" 'a tree/include/generated/'
cp "$headers/.config" 'a tree/'
exits 1 stap -r './a tree' --sysroot=nothing -l 'kernel.function("vfs_read")' 2>&1 | grep -o 'cannot read the symbols'
ln -s "${root%/usr/src/*}/usr/lib/debug/boot/vmlinux-$RELEASE" 'a tree/vmlinux'
stap -r './a tree' --sysroot=nothing -L 'kernel.function("vfs_read").call' | sed 's/:[0-9]*"/"/'
stap -r './a tree' -p1 -e "probe %( kernel_vr == \"$RELEASE\" && CONFIG_MODULES == \"y\" %? begin %: never %) {}" | grep -o 'probe begin'

stap -r "$headers" --sysroot="${root%/usr/src/*}/" -p4 -m built -e "$script" >/dev/null &&
  [[ $(modinfo -F vermagic built.ko) == "$RELEASE "* ]] && echo "the module is for that release"
exits 1 stap -r ./nothing -p4 -e "$script" 2>&1 | grep -o 'is not a prepared kernel build tree'
