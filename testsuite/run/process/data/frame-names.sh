# shellcheck shell=bash
# Checks on the names of frames. A test defines profile(), which runs frame-names.stp on a program, into "output".

# shellcheck source=/dev/null
source "$SOURCE_DIR/testsuite/fixtures/languages/shares.sh"

# splits HEAVY LIGHT: the stacks that hold these texts have the samples 3 to 1.
splits() {
  awk -v heavy="$1" -v light="$2" '/^profile;/ { if (index($0, heavy)) h += $NF; if (index($0, light)) l += $NF }
    END { print h + 0, l + 0 }' output | three_to_one 300
}

has() { if grep -qE "$2" output; then echo "$1"; else echo "missing: $1"; fi; }
line_of() { grep -n "// in $2" "$SOURCE_DIR/testsuite/fixtures/$1" | cut -d: -f1; }
address_of() { awk -v name="$1" '$3 == name { sub(/^0*/, "0x", $1); print $1 }' "$FIXTURES/split-c.symbols"; }

stripped_c() {
  echo "== stripped C"
  local file=split-c-stripped main heavy light
  main=$(address_of main) heavy=$(address_of heavy) light=$(address_of light)
  profile "$FIXTURES/$file"
  splits ";$file+$main;$file+$heavy " ";$file+$main;$file+$light "
  has "a printed stack has the function's start" "^$file\+$heavy\+0x[0-9a-f]+$"
  has "so has fold_usyms(), and usymname() is an address" "^text: 0x[0-9a-f]+ .*;$file\+$main;$file\+$heavy "
}

inlined_c() {
  echo "== inlined C"
  profile "$1"
  splits ";main;heavy;spend;count " ";main;light;spend;count "
}

legacy_rust() {
  echo "== Rust"
  profile "$1"
  splits ";<split::Job<T> as split::Work>::heavy;split::spend" ";<split::Job<T> as split::Work>::light;split::spend"
}

stripped_go() {
  echo "== stripped Go"
  profile "$1"
  splits ";main.main;main.heavy;main.count" ";main.main;main.light;main.count"
  has "an inlined call" '^profile;.*;main.heavy;main.count;main.mix '
  local loop
  loop=$(line_of split-go.go mix)
  has "a name and a line in the script" "^text: main.count .*/split-go.go:($loop|$((loop + 1)))$"
}
