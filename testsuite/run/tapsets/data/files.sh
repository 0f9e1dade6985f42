# shellcheck shell=bash
set -e
mkfs.ext4 -qF -b 4096 -O ^has_journal /dev/vda 4M >/dev/null
mount /dev/vda /mnt
/tmp/spile-fixtures/subsystems files
umount /mnt
