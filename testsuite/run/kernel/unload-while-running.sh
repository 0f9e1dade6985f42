# rmmod cleans up after a staprun that was killed, with a return pending and a procfs file open.
# shellcheck source=/dev/null
source "$TEST_DIR/data/background.sh"
start_script
exec 3<"$(script_file hits)"
mkfifo pipe
exec 4<>pipe
head -n 1 <&4 &
reader=$!
eventually grep -qE "^(0|63) 0x0 " "/proc/$reader/syscall" # It is in read() on its standard input.
signal_script KILL
exits 137 wait_for_script 2>/dev/null
cat <&3
rmmod "$(basename "$MODULE" .ko)" && echo "unloaded"
cat <&3 2>/dev/null || echo "the file is dead"
echo "the read returns" >&4
wait "$reader"
echo 1<>finished
