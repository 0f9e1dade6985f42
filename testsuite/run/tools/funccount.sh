# example: funccount
# stap: 'process("/tmp/spile-fixtures/chores").{function("leaf"), function("br*"), function("nap")}'
staprun -c "$FIXTURES/chores calls" "$MODULE"
