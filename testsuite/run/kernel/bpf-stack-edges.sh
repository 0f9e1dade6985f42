# needs: bpf
# module: depths
# stderr: WARNING: [0-9]+ probe hits were skipped because the kernel's stack was nearly full
# As stack-edges. The kernel's own way to a BPF program takes most of the least that is left here.
# shellcheck disable=SC2016
echo 'for room in $(seq 2000 150 7000) 11000; do echo "$0 $room" >/sys/module/depths/parameters/visit; done' >visit
stacks=(task irq nmi)
[[ $ARCHITECTURE == x86_64 ]] || stacks=(task irq)
for stack in "${stacks[@]}"; do
  echo "$stack"
  staprun -c "sh -c '. ./visit' $stack" "$MODULE" | uniq
done
