# A module that is not installed is found only by --module.
# example: faultinject
# stap: -g examine 5 --module=$MODULES/specimen.ko
# module: specimen
# shellcheck source=testsuite/run/tools/data/ways.sh
source "$TEST_DIR/data/ways.sh"
echo 'echo 1 2>&1 >/sys/module/specimen/parameters/examine | grep -o "Input/output error"' >examine
as_command "bash examine"
cat output
