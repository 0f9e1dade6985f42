# Folders, modes, buffer sizes, and writes that are longer than a string.
# shellcheck source=/dev/null
source "$TEST_DIR/data/background.sh"
start_script
(
  cd "$(script_file .)" || exit
  stat -c '%n %a' deep/er/count deep/shared command
  cat deep/er/count deep/er/count deep/shared
  wc -c <long | sed 's/^/bytes in long: /'
  wc -c <short | sed 's/^/bytes in short: /'
  printf '%100s' '' >./command
  cat command 2>/dev/null || echo "not readable"
)
stop_script
cat output
