# example: oomkill
# needs: CONFIG_MEMCG
# shellcheck source=testsuite/run/tools/data/ways.sh
source "$TEST_DIR/data/ways.sh"
mkdir groups
mount -t cgroup2 none groups
echo +memory >groups/cgroup.subtree_control
mkdir groups/small
ln -s groups/small small
echo 16M >small/memory.max
echo "\"$FIXTURES/task-chores\" memory; true" >exhaust
check() { awk 'NR > 1 { print $2, ($3 > 12000 && $3 < 20000), $1 == $4, $5 }'; }
each_way "sh exhaust 2>/dev/null"
events "sh exhaust 2>/dev/null" .
grep '^oom_kill ' small/memory.events
rmdir groups/small
umount groups
