# The flame graph in a browser; what is drawn and what is printed; units; and names that are not plain.
# needs: program:chromium
draw() { stap --runtime=user --flamegraph graph.svg "${@:2}" -e "probe oneshot { $1 }"; }
titles() {
  python3 -c 'import xml.dom.minidom as x
for title in x.parse("graph.svg").getElementsByTagName("title"): print(ascii(title.firstChild.data))'
}

echo "== in a browser"
draw 'print("main;parse 20\nmain;parse;parse_item 30\nmain;write;reparse 10\nmain;<script>alert(1)</script> 40\n")'
"$TEST_DIR/data/browse-flame-graph" graph.svg

echo "== lines that only look like stacks"
draw 'print("pid 4242\nmain 1\nmain;parse 3\ndone; errors 0\n")'
titles

for place in --runtime=user "--runtime=user --remote direct:"; do
  echo "== units and odd names, with $place"
  # shellcheck disable=SC2086
  draw 'print_folded("a;b\n\033[2J\302\233 9", 0, 3, "<b>ytes") print_folded("c\\x41", 0, 1, "<b>ytes") println("then")
        print_folded("other unit\033", 0, 7)' $place
  titles
  grep -o 'in &#60;b&#62;ytes' graph.svg
done
