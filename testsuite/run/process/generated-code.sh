# A JIT's map is read as it grows, in the process's own /tmp and by its own number, and its names are only text.
# shellcheck source=/dev/null
source "$TEST_DIR/../kernel/data/background.sh"
mkfifo pace
cat >contained <<END
exec unshare --mount --pid --fork sh -c 'exec 3<$FIXTURES/generator; mount -t tmpfs own /tmp; exec /proc/self/fd/3' <pace
END
staprun -o output -c 'sh contained' "$MODULE" &
exec 4>pace
has_notes() { [[ $(grep -cs noted output) == "$1" ]]; }
# staprun holds the folder once it has heard of the process.
holds_folder() { find "/proc/$1/fd" -lname /tmp 2>/dev/null | grep -q .; }
eventually has_notes 1
eventually holds_folder $!
echo >&4
eventually has_notes 2
echo >&4
wait $!
grep -v noted output | sed 's/.*;main;/main;/' | sort
