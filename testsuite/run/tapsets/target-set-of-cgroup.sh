# target_set_report() lists the processes that are under the cgroup at that moment.
# needs: CONFIG_CGROUPS
# shellcheck source=/dev/null
source "$SOURCE_DIR/testsuite/run/kernel/data/background.sh"
mkdir groups
mount -t cgroup2 none groups
mkdir -p groups/chosen/below
declare -A pids
for name in early joiner leaver outsider; do
  sleep 1000 &
  pids[$name]=$!
done
echo "${pids[early]}" >groups/chosen/cgroup.procs
echo "${pids[leaver]}" >groups/chosen/cgroup.procs
start_script_everywhere --cgroup /chosen
echo "${pids[joiner]}" >groups/chosen/below/cgroup.procs
echo "${pids[leaver]}" >groups/cgroup.procs
signal_script TERM
wait_for_script
for name in "${!pids[@]}"; do sed -i "s/^$$ begat ${pids[$name]}\$/shell begat $name/" output; done
cat output
kill "${pids[@]}"
wait
rmdir groups/chosen/below groups/chosen
umount groups
