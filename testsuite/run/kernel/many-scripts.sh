# Scripts that start and stop together share /proc/systemtap and their probed places.
for copy in 1 2 3 4; do
  sed "s/case_many_scripts/case_many_script$copy/g" "$MODULE" >"case_many_script$copy.ko"
done
for copy in 1 2 3 4; do
  staprun -c "$FIXTURES/reads" -o "output$copy" "./case_many_script$copy.ko" &
done
wait
cat output[1-4]
ls /proc/systemtap
