# A tracepoint's recorded fields have the values that tracefs shows for the same hits.
mkdir tracefs
mount -t tracefs none tracefs
trap 'rmdir "$own"; umount tracefs' EXIT
own=tracefs/instances/truth
mkdir "$own"
keep() {
  echo "$2" >"$own/events/$1/filter"
  echo 1 >"$own/events/$1/enable"
}
keep sched/sched_switch 'prev_comm == "marked"'
keep sched/sched_wakeup 'comm == "marked"'
keep sched/sched_process_exec 'filename == "./marked"'
keep block/block_rq_issue 'bytes == 12288'

cp "$(command -v sleep)" marked
staprun "$MODULE" -c "sh -c './marked 0.1; dd if=/dev/vda of=/dev/null bs=12288 skip=5 count=3 iflag=direct status=none'" |
  sort >ours
sed -E '/^#/d; s/^.*[0-9]: ([a-z_]+: )/\1/; s/ prev_state=.* ==>//; s/ next_prio=.*//; s/( \+ [0-9]+) .*/\1/' "$own/trace" | sort >theirs
diff ours theirs
cut -d: -f1 ours | uniq
echo "instances left: $(ls tracefs/instances)"
