# shellcheck shell=bash
set -e
modprobe kyber-iosched
echo kyber >/sys/block/vda/queue/scheduler
/tmp/spile-fixtures/subsystems disk
echo none >/sys/block/vda/queue/scheduler
