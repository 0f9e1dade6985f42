# --runtime=user names the frames of stripped C and Go, inlined calls and Rust, and pprof has their lines.
# needs: program:go program:rustc program:clang
# shellcheck source=testsuite/run/process/data/frame-names.sh
source "$SOURCE_DIR/testsuite/run/process/data/frame-names.sh"
sources=$SOURCE_DIR/testsuite/fixtures
stap --runtime=user -p4 -m names -DMAXBACKTRACE=40 -DMAXACTION=10000 -DSTP_NO_OVERLOAD \
  "$SOURCE_DIR/testsuite/run/process/frame-names.stp" >/dev/null
profile() { staprun -o output --pprof profile.pb.gz -c "$1" ./names >/dev/null; }

# one_location FILE FUNCTION...: pprof has a location with just these functions, each at its line in the fixture.
one_location() {
  local name wanted=
  for name in "${@:2}"; do wanted+=" $name $1:$(line_of "$1" "${name#main.}")"; done
  go tool pprof -symbolize=none -raw profile.pb.gz | sed -n '/^Locations/,/^Mappings/p' |
    sed -E 's/^ *[0-9]+: 0x[0-9a-f]+ M=[0-9]+/|/; s/(:[0-9]+)(:0)? s=.*/\1/; s, /.*/, ,' | tr -d '\n' | tr -s ' ' >locations
  if grep -qF "|$wanted|" <(cat locations && echo '|'); then echo "one location: ${*:2}"; else cat locations; fi
}

stripped_c
inlined_c "$FIXTURES/split-c"
one_location split-c.c count spend heavy

echo "== from clang, with a debug file"
clang -g -O2 -w -Dnoipa=noinline "$sources/split-c.c" -o apart
objcopy --only-keep-debug --compress-debug-sections apart apart.debug
objcopy --strip-all --add-gnu-debuglink=apart.debug apart
inlined_c ./apart

legacy_rust "$FIXTURES/split-rust"
echo "== Rust's v0"
rustc -g -C opt-level=2 -C symbol-mangling-version=v0 --crate-name split "$sources/split-rust.rs" -o v0
profile ./v0
splits ";<split::Job<u8> as split::Work>::heavy;split::spend" ";<split::Job<u8> as split::Work>::light;split::spend"

stripped_go "$FIXTURES/split-go-stripped"
one_location split-go.go main.mix main.count
