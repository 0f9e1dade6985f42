# needs: arm64
# may-warn: runs of samples were lost because the kernel throttled
# A profile unwinds from leaves, prologues, stubs, the dynamic linker, the vDSO and signals, with and without signing.
for program in stacks stacks-signed; do
  staprun -c "env LD_BIND_NOT=1 $FIXTURES/$program churn" "$MODULE"
done
