# shellcheck shell=bash
# Serves a tmpfs on the guest's loopback. With no mountd to ask, the kernel's export tables are filled in directly.
set -e
modprobe -a nfsd nfsv4
mount -t nfsd nfsd /proc/fs/nfsd
mount -t tmpfs tmpfs /srv
cd /proc/fs/nfsd
echo 10 >nfsv4gracetime # the least allowed; nothing can be opened until it is over
echo '-2 -3 +4' >versions
echo 'tcp 2049' >portlist
echo 1 >threads
never=2147483647
echo "nfsd 127.0.0.1 $never local" >/proc/net/rpc/auth.unix.ip/channel
echo "local /srv $never $((0x2402)) 65534 65534 0" >/proc/net/rpc/nfsd.export/channel
printf '%s\n' "local 1 \\x00000000 $never /srv" >/proc/net/rpc/nfsd.fh/channel
/tmp/spile-fixtures/subsystems nfs
echo 0 >threads
cd /
umount /proc/fs/nfsd
umount -l /srv
