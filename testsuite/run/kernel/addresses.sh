# shellcheck source=/dev/null
source "$TEST_DIR/data/addresses.sh"

place_address read_zero >placed.ko
staprun -c "sh -c 'cat /proc/sys/vm/overcommit_ratio >/dev/null; exec $FIXTURES/reads'" placed.ko
