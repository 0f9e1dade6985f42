# BPF runs under integrity lockdown, where an unsigned module does not. Confidentiality lockdown is named, even unseen.
# shellcheck disable=SC2016
script='probe kernel.function("vfs_read") { if (pid() == target() && $count == 4321) println(kernel_string($file->f_path->dentry->d_name->name)) }'
for runtime in kernel bpf; do stap -r 6.12 --runtime=$runtime -p4 -m reads -e "$script" >/dev/null; done
cat >steps <<'END'
try() { staprun -c "dd if=/dev/zero of=/dev/null bs=4321 count=1 status=none" "./$1" 2>&1 | grep -oE '^zero$|\[[a-z-]+\]$|--runtime=bpf'; }
security=/sys/kernel/security
mountpoint -q $security || mount -t securityfs none $security
echo integrity >$security/lockdown
try reads.ko
try reads.bo
echo confidentiality >$security/lockdown
try reads.bo
umount $security
try reads.bo
echo 1 >/proc/sys/kernel/modules_disabled
stap -e 'probe oneshot {}' 2>&1 | grep -o 'use --runtime=bpf'
END
"$IN_GUEST" 6.12 bash steps
