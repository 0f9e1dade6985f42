# DWARF vouches for the prototype in a module's BTF, so its static function gets a trampoline.
# needs: bpf CONFIG_DYNAMIC_FTRACE_WITH_DIRECT_CALLS CONFIG_DEBUG_INFO_BTF_MODULES
# shellcheck source=testsuite/run/kernel/data/carrier-hook.sh
source "$TEST_DIR/data/carrier-hook.sh"
