# Probes follow a module that is loaded before the script starts, unloaded, and loaded again.
# shellcheck source=/dev/null
source "$TEST_DIR/data/background.sh"
insmod "$MODULES/visitor.ko"
start_script
for number in 1 2 3; do
  echo "$number" >/sys/module/visitor/parameters/visit
  cat "$(script_file total)"
  rmmod visitor
  cat "$(script_file total)"
  ((number == 3)) || insmod "$MODULES/visitor.ko"
done
stop_script
cat output
