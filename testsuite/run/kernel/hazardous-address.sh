# shellcheck source=/dev/null
source "$TEST_DIR/data/addresses.sh"

hazards=(ftrace_regs_caller cr4_init)
[[ $ARCHITECTURE != arm64 ]] || hazards=(ftrace_caller secondary_start_kernel)
for function in "${hazards[@]}" read_zero; do
  place_address "$function" >placed.ko
  with_status staprun -c "$FIXTURES/reads" placed.ko 2>&1 |
    sed "s/.*hazardous-address.stp[:0-9]* //; s/^status/$function: &/"
done
