# Spile is cross-built and packaged for arm64. In an arm64 guest, that package's stap translates, builds and runs a script.
# needs: program:aarch64-linux-gnu-g++ program:qemu-system-aarch64
# timeout: 7200
data=${XDG_DATA_HOME:-$HOME/.local/share}/spile
"$SOURCE_DIR/scripts/cross-build" build -DCMAKE_BUILD_TYPE=None -DSPILE_WERROR=ON >log 2>&1 || { tail -n 40 log >&2 && exit 1; }
package=$(find build -maxdepth 1 -name 'spile_*.deb')
dpkg-deb --field "$package" Architecture
dpkg-deb --field "$package" Depends | grep -oE '\b(libc6|libdw1|libseccomp2)(t64)? ' | sed 's/t64//; s/ //' | sort
dpkg-deb -x "$package" unpacked
rm -r build

"$SOURCE_DIR/scripts/fetch-kernel" -a arm64 --with gcc --with make --with linux-kbuild-6.1 6.1 >/dev/null
aarch64-linux-gnu-gcc --sysroot="$data/guests/arm64" -O2 -static -o program "$SOURCE_DIR/testsuite/host/data/story/program.c"
cat >inside.sh <<'END'
set -e
# The fetched kernel's build tools are for the machine outside.
mount --bind /usr/lib/linux-kbuild-6.1 "$1/kernels/$(uname -r)/usr/lib/linux-kbuild-6.1"
XDG_DATA_HOME=$1/.. SYSTEMTAP_DIR=$PWD/cache unpacked/usr/bin/stap -c ./program "$2"
END
SPILE_ARCHITECTURE=arm64 "$IN_GUEST" 6.1 sh inside.sh "$data" "$SOURCE_DIR/testsuite/host/data/story/story.stp"
