# An alias that a kernel cannot serve is refused under its own name, with the reason. This kernel has no modules.
headers=$(realpath "$("$IN_GUEST" "$RELEASE" | tail -n 1)")
mkdir -p "root/lib/modules/$RELEASE" root/boot
ln -s "$headers" "root/lib/modules/$RELEASE/build"
ln -s "${headers%/usr/src/*}/boot/vmlinuz-$RELEASE" root/boot/
export XDG_DATA_HOME=$PWD
exits 1 stap --sysroot "$PWD/root" -r "$RELEASE" -p2 -e 'probe nfsd.lookup { exit() }' 2>errors
sed -n "s|$PWD/||; s/$RELEASE/RELEASE/; /^semantic error\|hint:/p" errors
stap --sysroot "$PWD/root" -r "$RELEASE" -p2 -e 'probe nfsd.lookup ?, begin { exit() }' >/dev/null && echo "optional"
