# shellcheck shell=bash
set -e
have_fired() {
  for alias; do grep -qw "$alias" /proc/systemtap/case_interrupts_and_tasks/fired || return; done
}

# This module makes work queues with threads of their own, and stops them when it goes. One that is stopped before
# it has run and gone idle ends in another way.
modprobe md-mod
until grep -qsE '^[0-9]+ \((kworker/R-)?md\) I' /proc/[0-9]*/stat; do sleep 0.01; done
rmmod md-mod

# Some events come a while after their cause, or only if the CPU has nothing else to do.
while true; do
  /tmp/spile-fixtures/subsystems tasks
  have_fired scheduler.{process_free,balance,tick} softirq.{entry,exit} workqueue.execute && break
done
