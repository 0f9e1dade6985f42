# shellcheck shell=bash
# The guest's side of lib/guest.exp. Starting a process is slow under emulation, so this starts few.
set -f
readonly kernel_warned=512

mark() { printf '\n=spile-result= %s %s\n' "$1" "$2"; }

# run_test INDEX FOLDER COMMAND [FIXTURE-MODULE...]
run_test() {
  local index=$1 command=$3 status name taint_before taint_after
  cd "$2" || return
  shift 3
  mark "$index" begin
  read -r taint_before </proc/sys/kernel/tainted
  {
    for name; do insmod "$MODULES/$name.ko"; done
    eval "$command"
    status=$?
    for name; do [[ ! -d /sys/module/$name ]] || rmmod "$name"; done
  } >run.out 2>run.err </dev/null
  read -r taint_after </proc/sys/kernel/tainted

  for name in out err; do
    mark "$index" "$name"
    [[ ! -s run.$name ]] || cat "run.$name"
  done
  mark "$index" status
  echo "$status"
  mark "$index" problems
  (((taint_before ^ taint_after) & kernel_warned)) && echo "the kernel logged a WARNING"
  [[ ! -s failed-commands ]] || cat failed-commands
  name=${MODULE##*/}
  if [[ -d /sys/module/${name%.ko} ]]; then
    echo "the module was left loaded"
    rmmod "${name%.ko}"
  fi
  if [[ -n ${SPILE_COVERAGE-} ]]; then
    mark "$index" hits
    dmesg --read-clear --notime
  fi
  mark "$index" end
}

# Fails if the kernel has lockdep and that has given up, after which it reports nothing.
ask_the_kernels_checkers() {
  [[ ! -e /proc/lockdep_stats ]] || ! grep -E 'debug_locks: +0' /proc/lockdep_stats >&2
}
