# shellcheck shell=bash
set -e
have_fired() {
  for alias; do grep -qw "$alias" /proc/systemtap/case_interrupts_and_tasks/fired || return; done
}

# This module makes a work queue with a thread of its own, and stops that when it goes. One that is stopped before
# it has run and gone idle ends in another way.
modprobe dm-bufio
until grep -qsE '^[0-9]+ \((kworker/R-)?dm_bu[a-z_]*\) I' /proc/[0-9]*/stat; do sleep 0.01; done
rmmod dm-bufio

# Some events come a while after their cause, or only if the CPU has nothing else to do.
while true; do
  /tmp/spile-fixtures/subsystems tasks
  have_fired scheduler.{process_free,balance,tick} softirq.{entry,exit} workqueue.execute && break
done
