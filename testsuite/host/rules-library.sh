# One program, built against LTTng's own library and against an installation of ours that has since been moved.
# Ours runs under ASan, which sees a leak or a location that was not copied.
cmake --install "$(dirname "$(command -v stap)")/.." --prefix "$PWD/first" >/dev/null
mv first 'moved here'
export PKG_CONFIG_PATH="$PWD/moved here/lib/pkgconfig"

# build OUTPUT PACKAGE COMPILER...
build() { eval "${*:3} -Wall -Wextra -Werror -o $1 \"\$source\" $(pkg-config --cflags --libs "$2")"; }
export source=$TEST_DIR/data/lttng-rules.c
build ours stap-rules-lttng gcc -std=c99 -pedantic -fsanitize=address
build ours-in-cxx stap-rules-lttng g++ -x c++
build theirs lttng-ctl gcc
ldd ours | grep -o 'moved here/lib/.*libstap-rules.so.0\|liblttng' | sed 's|/.*/|/|'
./ours | tee ours.txt
./ours-in-cxx | cmp - ours.txt
echo "LTTng differs in:"
./theirs >theirs.txt
exits 1 diff theirs.txt ours.txt | grep '^[<>]' | sort | uniq -c

echo "A recording runs the stap that moved with the library, and passes its error on:"
source=$SOURCE_DIR/testsuite/tools/record_rules.c
build record stap-rules gcc -fsanitize=address
PATH=/usr/bin:/bin ./record true --kprobe=vfs_raed "-r$RELEASE" -p2 2>errors
grep -o '\[no-match\]' errors

echo "Exported without the prefix:"
nm -D --defined-only 'moved here/lib/libstap-rules.so' | grep -v ' stap_' || true
