# A kernel probe point or variable that cannot be had says why, and what to do.
# shellcheck source=/dev/null disable=SC2016
source "$TEST_DIR/data/explain.sh"
{
  explain 'kernel.function("ksys_raed") {}'
  explain 'kernel.function("ovl_open") {}'
  explain 'module("overlay").function("vfs_read") {}'
  explain 'module("overlya").function("*") {}'
  explain 'kernel.function("file_inode").return {}'
  explain 'kernel.function("vfs_read@fs/open.c") {}'
  explain 'kernel.function("start_kernel") {}'
  explain 'kernel.function("do_int3") {}'
  explain 'kernel.function("*int3*") {}' | grep -o 'leaves out.*refuses to probe'
  explain 'kernel.function("do_exit").return {}'
  explain 'kernel.function("vfs_read") { println($ret) }'
  explain 'kernel.function("vfs_read") { println($zero_fops->read, @var("zero_fops")->read) }'
  explain 'kernel.function("do_exit") { println($return) }'
  explain 'kernel.function("vfs_read") { println($file->f_path) }'
  explain 'kernel.statement(0xffffffff81000000).absolute {}'
  explain 'kprobe.function("vfs_read+4").return {}'
  explain 'kernel.trace("irq:sched_switch") {}'
  explain 'kernel.mark("anything") {}'
  explain 'kernel.data("jiffies").length(3).write {}'
  explain 'begin { println(@cast(0, "task_strcut")->pid) }'
} | without_lines
