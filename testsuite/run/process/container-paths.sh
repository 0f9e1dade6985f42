# Paths, build IDs and debug files are found in each container's root, and no link leads out of it.
# needs: CONFIG_CGROUPS translator
# shellcheck source=testsuite/run/process/data/containers.sh
source "$TEST_DIR/data/containers.sh"
make_image first service 1
make_image second service-second 2
ln -s "$FIXTURES/service-second" layers/first/escape
start_container web first pod/web
start_container same first pod/same
start_container other second pod/other
list() {
  echo "$1:"
  shift
  { stap "$@" 2>&1 || true; } | sed -E "s/@[^\"]*//; s|/proc/[0-9]+|/proc/PID|; s|$PWD/||" | sed -n 1,4p
}

list "each build once" --cgroup /pod -L "process(\"$service\").function(\"serve\")"
echo "the module attaches to each:"
stap --cgroup /pod -p3 -e "probe process(\"$service\").function(\"serve\") { exit() }" | grep -oE '"(1{40}|2{40})"' | sort
list "-x" -x "${pids[other]}" -L "process(\"$service\").function(\"serve\")"
list "a build ID" --cgroup /pod -L 'process("2222222222222222222222222222222222222222").function("serve")'
list "each library once" --cgroup /pod -l "process(\"$service\").library(\"libc.so.6\").function(\"getpgid\")"
list "a link out of the root" --cgroup /pod/web -l 'process("/escape").function("main")'
list "no such cgroup" --cgroup /pod/none -l begin
mkdir old
mount -t cgroup -o none,name=spile none old
list "cgroup 1" --cgroup "$PWD/old" -l begin
umount old
