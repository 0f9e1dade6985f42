# With -N, the ns_ functions number things as that process does.
# shellcheck source=/dev/null
source "$TEST_DIR/../data/background.sh"
mkfifo go
AB=1 "$FIXTURES/contained" wait <>go &
container=$!
eventually pgrep -x inner >viewer
staprun -N "$(cat viewer)" -o output "$MODULE" &
eventually grep -qs ready output
echo >go
wait $container
kill -INT $!
wait $!
cat output
exits 1 staprun -N "$(cat viewer)" "$MODULE" 2>&1 | sed 's/process [0-9]*/process N/'
