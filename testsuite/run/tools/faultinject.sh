# example: faultinject
# stap: -g __x64_sys_fsync 28 2
staprun -o report -c "$FIXTURES/chores sync" "$MODULE"
cat report
