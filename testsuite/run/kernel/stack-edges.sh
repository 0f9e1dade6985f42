# needs: module
# module: depths
# stderr: WARNING: [0-9]+ probe hits were skipped because the kernel's stack was nearly full
# However little of a task's, an interrupt's or the NMI's stack is left, a handler stays within it.
# shellcheck disable=SC2016
visit='for room in $(seq 1000 150 7000) 11000; do echo "$0 $room" >/sys/module/depths/parameters/visit; done'
echo "$visit" >visit
# Under KASAN the way to a handler, most of which is the kernel's, takes more than that by itself.
if grep -qx CONFIG_KASAN=y "$KERNEL_CONFIG"; then sed -i 's/seq 1000/seq 3000/' visit; fi
stacks=(task irq nmi)
[[ $ARCHITECTURE == x86_64 ]] || stacks=(task irq)
for stack in "${stacks[@]}"; do
  echo "$stack"
  staprun -c "sh -c '. ./visit' $stack" "$MODULE"
done

# A hit that is skipped takes little, and one that runs leaves room for other tracers in a page fault's handler.
untouched=/sys/module/depths/parameters/untouched
echo 99999 >"$untouched"
sed -i 's/seq 1000/seq 3000/' visit
staprun -c "sh -c '. ./visit' $stack" "$MODULE" >/dev/null
echo "the margin was $(<"$untouched")" >&2
(($(<"$untouched") >= 512)) && echo "a margin is left"
