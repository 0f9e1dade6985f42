# Which scripts keep a handle in place of a backtrace's text. None may if it could tell.
form() { stap -r "$RELEASE" -w -p2 -e "global a, b probe timer.profile { $1 } probe end { $2 }" | awk '/__cheap_/ { is_cheap = 1 } END { print is_cheap ? "cheap" : "text" }'; }
echo "stored and printed: $(form 'a[backtrace()]++' 'foreach (s in a-) print_stack(s)')"
echo "a value, shown as text: $(form 'a[tid()] = ubacktrace()' 'foreach (s = t in a) println(s)')"
echo "never stored: $(form 'println(backtrace())' '')"
echo "sorted by its text: $(form 'a[backtrace()]++' 'foreach (s+ in a) println(s)')"
echo "beside other strings: $(form 'a[backtrace()]++ a[execname()]++' 'foreach (s in a) println(s)')"
echo "found by other text: $(form 'a[backtrace()]++' 'println("0x1" in a)')"
echo "appended to: $(form 'a[1] = backtrace() a[1] .= "x"' 'println(a[1])')"
echo "reported at exit: $(form 'a[backtrace()]++' '')"
echo "through a scalar that -G may set: $(form 'b = backtrace() a[b]++' 'foreach (s in a) println(s)')"

# The frames of the standard library make lines of several kilobytes.
stap --runtime=user --example profile --flamegraph names.svg -o folded -c "$FIXTURES/long-names"
awk '/;by_name/ { sorting += $NF } /^long-names;_start;.*;main;.*;by_name[^;]*;hot_leaf[^;]* [0-9]+$/ { whole += $NF }
  length > longest { longest = length } END { print "whole:", (whole > 50 && whole >= sorting * 0.95), "long:", (longest > 2048) }' folded
grep -c -m1 hot_leaf names.svg | sed 's/^/the flame graph names hot_leaf: /'
