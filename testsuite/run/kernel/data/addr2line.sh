# shellcheck shell=bash
# Prints "OFFSET FILE:LINE" for places all over the kernel's code, as binutils sees them. Files lose their folders.
mapfile -t offsets < <(seq 70000 40012 8000000)
vmlinux=$(stap -r "$RELEASE" --dump-kernel | sed -n 's/^debug\t//p')
printf '%x\n' "${offsets[@]}" | "${ARCHITECTURE/arm64/aarch64}-linux-gnu-addr2line" -s -j .text -e "$vmlinux" |
  cut -d ' ' -f 1 | paste -d ' ' <(printf '%s\n' "${offsets[@]}") - | grep ':[1-9]'
