# shellcheck shell=bash
set -e
mkdir -p /dev/pts
mount -t devpts -o newinstance devpts /dev/pts
/tmp/spile-fixtures/subsystems terminal
umount /dev/pts
# Opening is enough, though there is no port to read settings from.
stty -F /dev/ttyS3 &>/dev/null || true
for action in unbind bind; do echo serial8250 >/sys/bus/platform/drivers/serial8250/$action; done
