# shellcheck shell=bash
# The ways to run a tool. A test defines check(), which reads the tool's output and prints what must be true of it.

wait_for() { until [[ -e $1 ]]; do sleep 0.05; done; }

# start [STAPRUN-OPTION...]: the file appears once the probes run.
start() {
  rm -f output
  staprun -o output "$@" "$MODULE" &
  tool=$!
  until [[ -e output ]] || ! kill -0 "$tool"; do sleep 0.05; done
}

stop() {
  kill -TERM "$tool"
  wait "$tool"
}

as_command() { staprun -o output -c "$1" "$MODULE"; }

# The work is done by a child that the target has already, after an outsider has done the same. The tool ends by itself.
attached() {
  rm -f go
  mkfifo go
  (
    (
      : >has-child
      read -r <go
      eval "$1"
    )
    true
  ) &
  local target=$!
  wait_for has-child
  rm has-child
  start -x "$target"
  eval "$1"
  echo >go
  wait "$target" "$tool"
}

known_files=()
everywhere() {
  start "${known_files[@]}"
  eval "$1"
  stop
}

# each_way COMMAND: prints what check() does, once if that is the same every time.
each_way() {
  local way answer first
  for way in as_command attached everywhere; do
    $way "$1" >said
    answer=$(check <output)
    [[ $answer == "${first-}" && $way != as_command ]] || printf '%s\n' "${first+$way: }$answer"
    first=${first-$answer}
  done
}

# events COMMAND PATTERN: the names and fields of the JSON events that match, with N for the numbers that vary.
events() {
  staprun --format=json -o output -c "$1" "$MODULE" >said
  ! grep -F '"type":"text"' output || return
  sed -nE '/"type":"event"/ { s/.*"type":"event","name":"([^"]*)".*"fields":(.*)\}$/\1 \2/
    s/("[a-z0-9]*(_us|_ns|_ms|_kb)"|"pid"|"ppid"|"tid"|"to"|"victim"):[0-9]+/\1:N/g; p }' output | grep -E -- "$2"
}
