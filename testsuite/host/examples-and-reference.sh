#!/bin/bash
# --example, --doc, the generated reference and --flamegraph.
for tool in $(stap --example | cut -d' ' -f1); do
  grep -qx "# example: $tool" "$SOURCE_DIR/testsuite/run/tools/$tool.sh" || echo "$tool has no test"
done
stap --example | grep -E '^(iotop|strace) '
exits 1 stap --example opensnop 2>&1
stap --doc substr | sed -E 's/\(.*\/(.*):[0-9]+:[0-9]+\)/(\1)/'
exits 1 stap --doc subsrt 2>&1 | sed -n 1,2p
stap --dump-reference | grep -A 2 -F 'function strlen'
stap --doc syscall.dup2
stap --doc nd_syscall.compat_nanosleep.return
stap --dump-reference | grep -A 2 -F 'probe syscall.pipe`'

draw() { stap --runtime=user --flamegraph 'a graph.svg' -e "probe oneshot { $1 }" 2>&1; }
draw 'print("not a stack\nmain;f 3\nmain;<g> & \"h\"\1\377 1\nmain;f 4\n")'
python3 -c 'import xml.dom.minidom as x
for title in x.parse("a graph.svg").getElementsByTagName("title"): print(ascii(title.firstChild.data))'
with_status draw 'println("nothing")'
