# The module holds no file that staprun has read or that is deleted, and goes on naming files however many it has met.
# may-warn: user addresses were not named because the script met more files
# shellcheck source=testsuite/run/kernel/data/background.sh
source "$SOURCE_DIR/testsuite/run/kernel/data/background.sh"
mkdir disk
mount -t tmpfs files disk
is_empty() { (($(stat -f -c '%b == %f' disk))); }
is_named() {
  "$FIXTURES/short-lived-files" "disk/$1" 1
  [[ $(<"$(script_file file)") == *"$1"* ]]
}

staprun "$MODULE" &
script=$!
eventually test -e "$(script_file file)"
eventually is_named first 2>/dev/null

echo "- while staprun is stopped"
signal_script STOP
"$FIXTURES/short-lived-files" disk/file 4500
eventually is_empty && echo "their space is free"
eventually is_named later && echo "new files have names"
signal_script CONT

echo "- while it runs"
"$FIXTURES/short-lived-files" disk/file 100
eventually is_empty && echo "their space is free"
eventually umount disk 2>/dev/null && echo unmounted
signal_script TERM
wait_for_script
