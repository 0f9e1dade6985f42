# A static arm64 program is probed in an arm64 guest, and a module is built for another machine.
# needs: program:aarch64-linux-gnu-gcc program:qemu-system-aarch64
root=${XDG_DATA_HOME:-$HOME/.local/share}/spile/guests/arm64
aarch64-linux-gnu-gcc --sysroot="$root" -O2 -static -o program "$TEST_DIR/data/story/program.c"
stap -a arm64 --vm=6.12 -c ./program "$TEST_DIR/data/story/story.stp"
stap -a arm64 -r 6.12 -p4 -m elsewhere -e 'probe oneshot { println(1) }' >/dev/null
readelf -h elsewhere.ko | grep -o AArch64
