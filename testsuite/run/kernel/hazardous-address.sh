# shellcheck source=/dev/null
source "$TEST_DIR/data/addresses.sh"

for function in ftrace_regs_caller cr4_init read_zero; do
  place_address "$function" >placed.ko
  with_status staprun -c "$FIXTURES/reads" placed.ko 2>&1 |
    sed "s/.*hazardous-address.stp[:0-9]* //; s/^status/$function: &/"
done
