# A process probe point that cannot be had says why, and a damaged file is an error.
# shellcheck source=/dev/null disable=SC2016
source "$TEST_DIR/data/explain.sh"
cp "$FIXTURES"/{lines,operands,library-calls} .
explain 'process("./absent").function("main") {}'
explain 'process.function("main") {}'
explain 'process("./lines").function("count_down") {}'
explain 'process("./lines").statement("*@lines.c:10") {}'
explain 'process("./lines").function("countdown").label("start") {}'
explain 'process("./lines").function("countdown").inline {}'
explain 'process("./library-calls").function("atoi") {}'
explain 'process("./library-calls").plt("atio") {}'
explain 'process("./library-calls").library("libnothing*").function("*") {}'
explain 'process("./operands").provider("other").mark("memory") {}'
explain 'process("./operands").mark("unreadable") { println($arg1) }'

strip -o stripped operands
explain 'process("./stripped").mark("symbols") { println($arg1) }'
objcopy --strip-debug lines symbols-only
explain 'process("./symbols-only").function("countdown") { println($start) }'
head -c 3000 lines >truncated
explain 'process("./truncated").function("main") {}'
echo text >text
explain 'process("./text").function("main") {}'
head -c 300 /dev/zero | tr '\0' '\377' >rubbish
objcopy --update-section .debug_info=rubbish lines bad-dwarf
explain 'process("./bad-dwarf").function("main") {}' | sed 's/ (.*)//'
objcopy --update-section .note.stapsdt=rubbish operands bad-notes
explain 'process("./bad-notes").mark("*") {}'
explain 'begin { println(@cast(0, "x", "<no/such/header.h>")->y) }' | sed 's/: types.c.*//'
explain 'process("./lines").function("_start") { println($$parms) }'
explain 'process("./lines").function("main") { println(@var("&absent")) }'
