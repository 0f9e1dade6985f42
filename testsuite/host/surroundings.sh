# What a script learns from the kernel, the options and other files is right, and is not remembered when they change.
# shellcheck disable=SC2016 source=testsuite/host/data/explain.sh
source "$TEST_DIR/data/explain.sh"
holds() {
  echo "$1: $(stap -r 6.12 -p1 "${@:2}" -e "probe begin { println(%( $1 %? \"yes\" %: \"no\" %)) }" 2>&1 | grep -ow 'yes\|no')"
}
analysed() { stap -r 6.12 -w -p2 "$@"; }

echo "== conditions"
holds '"6.9" < kernel_v'
holds 'kernel_v == "*+*"'
holds 'CONFIG_HZ >= "1000"'
holds '100 < CONFIG_HZ'
holds 'systemtap_privilege == "stapusr"' --privilege=stapusr
holds 'systemtap_privilege == "stapusr"'
stap -r 9.9 -p1 -e 'probe begin { %( CONFIG_SMP == "y" %? exit() %) }' 2>&1 | grep -o 'CONFIG_SMP counts as not set'

echo "== a tapset that depends on the arguments through a macro, in a folder whose name starts with a digit"
mkdir -p own/3rdparty
echo '@define has_arguments %( %( $# > 0 %? 1 %: 0 %) %)' >own/arguments.stpm
echo '%( @has_arguments == 1 %? function extra() { return 111 } %) function wanted() { return 222 }' >own/3rdparty/f.stp
analysed -I own -e 'probe begin { println(wanted()) }' | grep -o '111\|222'
analysed -I own -e 'probe begin { println(wanted()) }' argument | grep -o '111\|222'

echo "== the standard tapsets under another name keep their locals"
mkdir standard
echo 'function one() { n = 1; return n }' >standard/one.stp
SYSTEMTAP_TAPSET=$PWD/standard analysed -I ./standard -e 'global n probe begin { n = "x"; println(one(), n) }' >/dev/null
echo "status $?"

echo "== a file that a header includes"
echo -e 'struct s {\n#include "fields.inc"\nlong last; };' >s.h
for bytes in 88 800; do
  echo "char first[$bytes];" >fields.inc
  analysed -e "probe begin { println(&@cast(0, \"s\", \"<$PWD/s.h>\")->last) }" | grep -ow '88\|800'
done

echo "== probe points"
stap -r 6.12 -l 'kernel.trace("hyperv:*")' | grep -o 'vmbus_on_event'
stap -r 6.12 -l 'module("kernel").trace("sched_switch")'
stap -r 6.12 -l 'module("nf_conn*").data("nf_conntrack_max").write'
cp "$FIXTURES/calls" whole.kodi
cp "$FIXTURES/optimised" .
head -c 3000 whole.kodi >cut.kodi
stap -r "$RELEASE" -l 'process("./*.kodi").function("leaf").call' 2>&1 | grep -o 'leaves out 1 file\|whole.kodi'
list 'process("./whole.kodi").statement("leaf@calls.c+*")' | grep -q statement && echo "every line"
for lines in 1-9999 9999; do
  list "process(\"./optimised\").function(\"main\").callee(\"*@optimised.c:$lines\")" >listed 2>/dev/null || true
  echo "a callee in lines $lines: $(grep -c -m 1 callee listed || true)"
done
explain 'begin { println(@var("&main", "./whole.kodi")) }'
explain 'module("kernel").data("cpu_info").write {}'
explain 'process("/no/such").data(0x1000).write {}'
explain 'perf.sw.task_clock.process("/etc") {}'
explain 'process("./whole.kodi").function("_start").return {}'
explain 'kernel.syscall("read").return.maxactive(-5) {}'
explain 'process("/no\033[31m").begin {}'
explain 'kprobe.function("vfs_read").return { n = 7; println(@entry(n)) }'
explain 'begin { println("5" =~ "\\d") }'

echo "== values"
analysed -e 'probe begin { println(@cast(0, "char")$) }' | grep -c load_text | sed 's/^/a char is read as text: /'
analysed --skip-badvars -e 'probe begin { i = 0; x = @cast(0, "task_struct")->comm[i++]; println(i) }' |
  grep -c 'i++' | sed 's/^/the index keeps its effect: /'
