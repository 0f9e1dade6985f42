# shellcheck shell=bash
# For tests of what stap says about probe points. What varies between machines and kernel builds is masked.

# The hint about an unpacked kernel's debug file reads as that about an installed one's.
mask() {
  sed -E "s|'[^']*/fetch-kernel --debug [^']*'|'sudo apt install linux-image-RELEASE-dbg'|" |
    sed -E "s|${RELEASE//+/[+]}|RELEASE|g; s|$PWD/||g; s|$FIXTURES/||g; s|$SOURCE_DIR/testsuite/fixtures/||g; s|[^ ]*/lib/modules/||"
}

# explain PROBE [OPTION...]: the errors and hints for one probe.
explain() {
  { stap -r "$RELEASE" -p2 -e "probe $1" "${@:2}" >/dev/null || (($? == 1)); } 2>&1 |
    sed -n 's/^semantic error: //p; s/^WARNING: //p; s/^ *hint:/ /p' | mask
}

list() {
  stap -r "$RELEASE" -L "$@" | mask
}

without_lines() {
  sed -E 's/\.([ch]):[0-9]+/.\1:N/g; s/(lines|are) [0-9, ]*[0-9]/\1 N/; s/out [0-9]+ site/out N site/'
}
