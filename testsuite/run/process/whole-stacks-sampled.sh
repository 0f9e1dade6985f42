# needs: arm64
# As whole-stacks, for the sampler in the program and for the one that works from perf events.
for program in stacks stacks-signed; do
  command="env LD_BIND_NOT=1 $FIXTURES/$program churn"
  SPILE_SAMPLER=inside staprun -c "$command" "${MODULE%.ko}"
  # A perf event can find the kernel halfway through exchanging the registers for a signal: about one sample in 1,000.
  SPILE_SAMPLER=outside staprun -c "$command" "${MODULE%.ko}" most_broken=30
done
