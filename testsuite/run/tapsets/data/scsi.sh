# shellcheck shell=bash
set -e
modprobe sd_mod
# With opts=2, a read of sector 0x1234 fails.
modprobe scsi_debug opts=2 delay=0
until [[ -b /dev/sda ]]; do sleep 0.1; done
dd if=/dev/zero of=/dev/sda bs=1536 count=1 oflag=direct status=none
dd if=/dev/sda of=/dev/null bs=512 skip=$((0x1234)) count=1 iflag=direct 2>/dev/null || true
echo 1 >/sys/block/sda/device/delete
