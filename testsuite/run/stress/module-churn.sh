# module: ledger
# A probed module is loaded, used and unloaded over and over, while scripts that probe it come and go too.
# shellcheck source=/dev/null
source "$TEST_DIR/data/stress.sh"
visit() {
  insmod "$MODULES/specimen.ko" && echo 3 >/sys/module/specimen/parameters/examine || return
  # The kernel holds the module while it registers a probe there.
  eventually rmmod specimen 2>/dev/null
}
churn() {
  while [[ ! -e enough ]]; do visit || echo "a visit failed"; done
}

visits=$(amount 3 50)
launch
for _ in $(seq "$visits"); do visit; done
state_is "$visits $visits $visits $visits" && echo "every visit was seen"
halt

churn &
churner=$!
for _ in $(rounds 3 50); do staprun "$MODULE" leaves_early=1 || echo "staprun ended with $?"; done
: >enough
wait "$churner"
