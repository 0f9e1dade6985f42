# example: callgraph
# stap: 'process("/tmp/spile-fixtures/chores").{function("leaf"), function("branch")}'
staprun -c "$FIXTURES/chores calls" "$MODULE" | cut -d: -f2
