# Without -g, an address is refused if it lies in a function that could not be named.
# shellcheck source=/dev/null
source "$TEST_DIR/data/addresses.sh"

for function in cr4_init read_zero; do
  script="probe kprobe.function(\"0x$(address_of $function)\") { if (pid() == target()) println(\"hit\") }"
  with_status stap --bpf -c "$FIXTURES/reads" -e "$script" 2>&1 | grep -o 'can crash the kernel\|^hit\|^status.*'
done
