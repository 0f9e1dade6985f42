# module: visitor
# needs: unwinding-through-returns
# The layout of each kind of backtrace, with the numbers that vary masked.
staprun -c "sh -c 'echo 3 >/sys/module/visitor/parameters/visit'" "$MODULE" >output
grep -v '[a-z0-9]: ' output | sed -E 's/0xf[0-9a-f]{15}/ADDRESS/; s/0x[1-9a-f][0-9a-f]*/N/g'
grep -oE ' (di|x0): [0-9a-f]*' output
