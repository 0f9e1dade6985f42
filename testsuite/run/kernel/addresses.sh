# The kernel moves at each boot, so the true address goes into the module here.
address=$(grep -m 1 ' read_zero$' /proc/kallsyms | cut -d' ' -f1)
ADDRESS=$address perl -0777 -pe 's/\x44\x33\x22\x11\xff{4}/pack("Q<", hex $ENV{ADDRESS})/ge' "$MODULE" >placed.ko
staprun -c "sh -c 'cat /proc/sys/vm/overcommit_ratio >/dev/null; exec $FIXTURES/reads'" placed.ko
