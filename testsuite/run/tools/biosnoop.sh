# example: biosnoop
# shellcheck source=testsuite/run/tools/data/ways.sh
source "$TEST_DIR/data/ways.sh"
check() { awk '$2 == "chores" { print $3, $4, $5, $6, ($7 > 0) }'; }
each_way "$FIXTURES/chores disk"
events "$FIXTURES/chores disk" '"sector":8,'
as_command "sync /dev/vda"
awk '$2 == "sync" { print $3, $4, $6 }' output

echo "a disk with no queue"
modprobe brd rd_nr=1 rd_size=1024
as_command "dd if=/dev/zero of=/dev/ram0 bs=8k count=2 oflag=direct status=none"
awk '$2 == "dd" { print $3, $4, $5, $6 }' output
rmmod brd
