# The ways to name a program, its libraries, its lines and its debug file.
# shellcheck source=/dev/null disable=SC2016
source "$TEST_DIR/data/explain.sh"
mkdir 'odd "folder"' bin
cp "$FIXTURES/lines" bin/lines
ln -s ../bin/lines 'odd "folder"/link'
printf '#!/usr/bin/env lines\n' >script
PATH=$PWD/bin:$PATH
list 'process("lines").function("shadow")'
list 'process("./odd \"folder\"/link").function("shadow").return'
list 'process("./script").function("main")'
list 'process("b?n/*").function("main")'
list 'process.function("main")' -c 'lines --option'
echo "lines"
list 'process("lines").function("*@lines.c:19")'
list 'process("lines").statement("*@lines.c:7-8,32")'
list 'process("lines").statement("sum_squares@lines.c:10").nearest'
list "process(\"lines\").function(0x$(nm bin/lines | sed -n 's/ T shadow$//p'))" | cut -d' ' -f2-
list 'process("lines").library("libc.so*").function("getpid")' | grep -c libc.so.6 | sed 's/^/getpid found in libc.so.6: /'

echo "debug files"
id=$(readelf -n bin/lines | sed -n 's/.*Build ID: //p')
mkdir -p "debug/.build-id/${id:0:2}" "root/usr/bin"
objcopy --only-keep-debug bin/lines lines.debug
strip bin/lines
exits 1 list 'process("lines").function("shadow")' 2>/dev/null
cp lines.debug "debug/.build-id/${id:0:2}/${id:2}.debug"
SYSTEMTAP_DEBUGINFO_PATH=$PWD/debug list 'process("lines").function("shadow")'
mkdir -p "server/buildid/$id" && cp lines.debug "server/buildid/$id/debuginfo"
DEBUGINFOD_URLS=file://$PWD/server DEBUGINFOD_CACHE_PATH=$PWD/downloads list 'process("lines").function("shadow")'
cp "$FIXTURES/values" "debug/.build-id/${id:0:2}/${id:2}.debug"
SYSTEMTAP_DEBUGINFO_PATH=$PWD/debug exits 1 list 'process("lines").function("take_enum")' 2>/dev/null
cp "$FIXTURES/lines" root/usr/bin/real && ln -s /usr/bin/real root/usr/bin/linked
stap --sysroot "$PWD/root" -L 'process("/usr/bin/linked").function("shadow")' | mask

echo "dwz"
cp "$FIXTURES/locations" bin/packed && cp bin/packed twin && mkdir debug/.dwz
dwz -m debug/.dwz/common -M /usr/lib/debug/.dwz/common bin/packed twin
SYSTEMTAP_DEBUGINFO_PATH=$PWD/debug list 'process("packed").function("by_value")' | cut -d' ' -f2-
explain 'process("packed").function("by_value") {}'

echo "headers"
offset() {
  stap -r "$RELEASE" -p2 -e "probe begin { println(&@cast(0, \"$1\", \"$2\")->$3) }" | grep -o '[0-9]*)$'
}
echo 'struct own { char a; int b; };' >own.h
offset own "<$PWD/own.h>" b
echo 'struct own { char a[9]; int b; };' >own.h
offset own "overlay:<$PWD/own.h>" b
offset own "kernel<linux/types.h><$PWD/own.h>" b
