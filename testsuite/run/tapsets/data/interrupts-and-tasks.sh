# shellcheck shell=bash
/tmp/spile-fixtures/subsystems tasks
# This module makes work queues with threads of their own, and stops them when it goes.
modprobe sunrpc
rmmod sunrpc
