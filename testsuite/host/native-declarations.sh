# Holds the runtime's natives to their declarations in the tapsets: their types, where they exist, and which can fail.
stap -r "$RELEASE" --dump-natives >declared
cp -r "$SOURCE_DIR/runtime" .
{ echo '#include "../abi/context.h"' && cat declared "$SOURCE_DIR/runtime/core/native.h"; } >runtime/core/native.h
export SYSTEMTAP_DIR=$PWD/cache
# The whole runtime is built for the first script that needs more than the one before it.
stap -R runtime -r "$RELEASE" -p4 -m first -e 'probe begin { exit() }' >/dev/null
stap -R runtime -r "$RELEASE" -p4 -m module -e 'probe timer.profile { print_backtrace() }'
stap -R runtime --runtime=user -p4 -m program -e 'probe begin { exit() }'

names() { grep -o 'stp_fn_\w*' | sort -u; }
defined_in() { nm --defined-only "$1" | names; }
echo "declared and not in the module, or the other way round: $(comm -3 <(names <declared) <(defined_in module.ko) | xargs)"
echo "missing from a process: $(comm -23 <(grep -v ' kernel \*/' declared | names) <(defined_in program) | xargs)"
echo "fail and do not say so: $(comm -12 <(grep -v '/\* fails' declared | names) <("$TEST_DIR/data/failing-functions" module.ko | names) | xargs)"
echo "found to fail: $("$TEST_DIR/data/failing-functions" module.ko | grep -xE 'stp_fn_(stringat|strlen|task_pid)' | xargs)"
