#!/bin/bash
# The ways of giving stap a script, its arguments and its settings.
# stderr: 2 strings were cut short
export SYSTEMTAP_DIR=$PWD/settings
mkdir -p settings "odd 'folder' \$x" tapsets/x86_64 tapsets/s390 standard
run() { stap --runtime=user "$@" 2>&1; }

stap -V | grep -oP 'version\s+\d+\.\d+' | head -n 1
echo 'probe oneshot { println("stdin ", @1) }' | run - one
printf '\xef\xbb\xbfglobal n = 1, s\r\nprobe oneshot { println(n, s . "") }' >"odd 'folder' \$x/a \"b\".stp"
run -w "odd 'folder' \$x/a \"b\".stp" -G n=0x10 -G 's=two words'

printf '#!%s --runtime=user -DMAXSTRINGLEN=4\nprobe oneshot { println(@1 . argv[2]) }\n' "$(command -v stap)" >direct.stp
chmod +x direct.stp
./direct.stp ab cdef

run -E 'probe end { println("from -E") }' -T 1 -e 'probe begin { println("until -T") }'
run -o saved -c 'echo command' -e 'probe end { println("to a file ", target() > 0) }' && cat saved
run -t -e 'probe oneshot { }' | sed -E 's/cycles: [0-9]+min.[0-9]+avg.[0-9]+max/cycles/'

echo 'function where() { return "x86_64" }' >tapsets/x86_64/where.stp
echo 'function where():0 { return "s390" }' >tapsets/s390/where.stp
echo '-I tapsets  # a comment' >settings/rc
run --compatible=2.9 -e 'probe oneshot { println(where(), " ", %( systemtap_v < "3.0" %? "old" %: "new" %)) }'
rm settings/rc

echo 'function only:long(a:string) { return 1 } function _hidden() {} probe p.q = begin, end { v = "" }' >standard/one.stp
SYSTEMTAP_TAPSET=standard stap --dump-functions
SYSTEMTAP_TAPSET=standard stap --dump-probe-aliases | grep -v syscall
SYSTEMTAP_TAPSET=standard stap -L 'p.*'
stap --dump-probe-types | grep -F 'timer.hz'
stap -l 'e*'
noting_status stap -l nothing.here 2>/dev/null
echo "no match: $STATUS"
