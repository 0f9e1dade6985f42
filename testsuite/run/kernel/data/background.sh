# shellcheck shell=bash
# For shell tests that act on a script while it runs.

folder=/proc/systemtap/$(basename "$MODULE" .ko)

# Runs a command until it succeeds.
eventually() {
  local deadline=$((SECONDS + 100 * ${SPILE_PATIENCE:-1}))
  while ((SECONDS < deadline)); do
    "$@" && return
    sleep 0.05
  done
  echo "never true: $*"
  return 1
}

# Starts the test's script, with its output in the file `output`, and returns when its probes are armed.
start_script() {
  mkfifo started finished
  staprun -o output -c "sh -c 'echo >started; read -r _ <finished'" "$@" "$MODULE" &
  script=$!
  read -r _ <started
}

# The same with no target, so that every process is probed. The script's begin probe must print something.
start_script_everywhere() {
  rm -f output
  staprun -o output "$@" "$MODULE" &
  script=$!
  eventually test -s output
}

signal_script() {
  kill -s "$1" "$script"
}

wait_for_script() {
  wait "$script"
}

stop_script() {
  echo >finished
  wait_for_script
}

script_file() {
  echo "$folder/$1"
}
