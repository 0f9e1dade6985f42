# needs: program:clang
# Which enumerator a name means, and what is said when it means none or several.
# shellcheck disable=SC2016
echo 'enum { LIMIT = 10 }; int one(int n) { return n + LIMIT; } int two(int); int main(int n) { return two(n); }' >one.c
echo 'enum { LIMIT = -20 } kept; int two(int n) { return n + LIMIT; }' >two.c
echo 'int three(int n) { return n; }' >three.c
# Shows the value that pass 2 settles on, or the error.
try() {
  echo "> $1"
  { stap -r "$RELEASE" -p2 -e "probe $1" 2>&1 || true; } | grep -E '^ *(semantic error|hint|printf)' | sed "s|$PWD/||g; s|$RELEASE|RELEASE|; s/^ *//"
}
for compiler in gcc clang; do
  $compiler -g -w one.c two.c three.c -o program
  try 'process("./program").function("two") { println($LIMIT, @enum("LIMIT@one.c")) }'
done
try 'process("./program").function("three") { println($LIMIT) }'
try 'process("./program").function("two") { println(@enum("LIMITS")) }'
try 'process("./program").function("two") { println(@enumname($n)) }'
try 'process("./program").function("two") { println(&$LIMIT) }'
strip program
try 'begin { println(@enum("LIMIT", "./program")) }'

# A module's BTF, and the kernel's behind it.
export SYSTEMTAP_DEBUGINFO_PATH=
try 'module("nfsd").function("nfsd_dispatch") { println($NFS4ERR_BADHANDLE, $IPPROTO_TCP) }'
try 'begin { println(@enum("GFP_KERNEL")) }'
