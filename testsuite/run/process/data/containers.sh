# shellcheck shell=bash
# Containers with their own mount and PID namespaces, an overlay root and a cgroup. Each runs $service.

service=$FIXTURES/service
declare -A pids requests answers
mkdir groups layers
mount -t cgroup2 none groups
mount -t tmpfs none layers

# make_image NAME BUILD DIGIT: a stripped program, whose debug file is behind a link that only its own root resolves.
make_image() {
  local image=layers/$1 id
  id=$(printf '%040d' 0 | tr 0 "$3")
  mkdir -p "$image"/{old,symbols,"$FIXTURES","usr/lib/debug/.build-id/${id:0:2}"}
  ldd "$service" | grep -o '/[^ ]*' | xargs cp --parents -t "$image"
  cp "$FIXTURES/$2.stripped" "$image$service"
  cp "$FIXTURES/$2.debug" "$image/symbols/debug"
  ln -s /symbols/debug "$image/usr/lib/debug/.build-id/${id:0:2}/${id:2}.debug"
}

# ask NAME NUMBER: returns once that has been served.
ask() {
  echo "$2" >&"${requests[$1]}"
  read -r _ <&"${answers[$1]}"
}

# start_container NAME IMAGE CGROUP
start_container() {
  local own=layers/of-$1 input output
  mkdir -p "groups/$3" "$own"/{upper,work,root}
  mkfifo "$own"/{in,out}
  exec {input}<>"$own/in" {output}<>"$own/out"
  requests[$1]=$input answers[$1]=$output
  unshare -mpf sh -ec "read -r pid _ </proc/self/stat; echo \$pid >$own/pid; echo 0 >groups/$3/cgroup.procs
    mount -t overlay -o lowerdir=layers/$2,upperdir=$own/upper,workdir=$own/work none $own/root
    cd $own/root; pivot_root . old; exec $service" <&"$input" >&"$output" &
  ask "$1" 1
  read -r "pids[$1]" <"$own/pid"
}

move() { echo "${pids[$1]}" >"groups/$2/cgroup.procs"; }

stop_containers() {
  local name
  for name in "${!requests[@]}"; do echo 0 >&"${requests[$name]}"; done
  requests=()
  wait
  find groups -mindepth 1 -depth -type d -delete
}

trap 'stop_containers; umount -l groups layers' EXIT
