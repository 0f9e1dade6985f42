# An old pahole may give a static function another's prototype, by which a trampoline would spoil its arguments.
# needs: bpf CONFIG_PAHOLE_VERSION=124 CONFIG_DEBUG_INFO_BTF_MODULES
# env: SYSTEMTAP_DEBUGINFO_PATH=
# shellcheck source=testsuite/run/kernel/data/carrier-hook.sh
source "$TEST_DIR/data/carrier-hook.sh"
