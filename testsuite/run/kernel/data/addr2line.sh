# shellcheck shell=bash
# Prints "OFFSET FILE:LINE" for places all over the kernel's code, as binutils sees them. Files lose their folders.
mapfile -t offsets < <(seq 4001 40009 8000000)
vmlinux=$(stap -r "$RELEASE" --dump-kernel | sed -n 's/^debug\t//p')
printf '%x\n' "${offsets[@]}" | addr2line -s -j .text -e "$vmlinux" |
  cut -d ' ' -f 1 | paste -d ' ' <(printf '%s\n' "${offsets[@]}") - | grep ':[1-9]'
