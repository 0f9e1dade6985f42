# example: dropwatch
# stap: 0
# needs: CONFIG_SOCK_CGROUP_DATA CONFIG_NET_NS CONFIG_VETH
# shellcheck source=testsuite/run/tools/data/ways.sh
source "$TEST_DIR/data/ways.sh"
# shellcheck source=testsuite/run/tools/data/cgroups.sh
source "$TEST_DIR/data/cgroups.sh"

# drop ADDRESS PORT [PID]: sends to a port where nothing listens, until the network of that process has counted it.
drop() {
  no_ports() { awk '$1 == "Udp:" && $3 ~ /[0-9]/ { print $3 }' "/proc/$1/net/snmp"; }
  local before
  before=$(no_ports "${3-1}")
  echo lost >"/dev/udp/$1/$2"
  while (($(no_ports "${3-1}") == before)); do sleep 0.05; done
}

# network NUMBER [as_member]: a process with a network of its own, which is 10.0.NUMBER.2 to the host.
network() {
  # shellcheck disable=SC2016
  ${2-} unshare --net sh -c 'echo $$ >"$0"; exec sleep 1000' "holder$1" || true &
  until [[ -s holder$1 ]]; do sleep 0.05; done
  read -r "holders[$1]" <"holder$1"
  ip link add "to$1" type veth peer name inner netns "${holders[$1]}"
  ip address add "10.0.$1.1/24" dev "to$1"
  ip link set "to$1" up
  nsenter --net -t "${holders[$1]}" sh -c "ip address add 10.0.$1.2/24 dev inner; ip link set inner up"
  until [[ $(<"/sys/class/net/to$1/operstate") == up ]]; do sleep 0.05; done
}

holders=()
network 1 as_member
start --cgroup /chosen
network 2 as_member
network 3
network 4
echo "${holders[4]}" >groups/chosen/cgroup.procs
for number in 1 2 3 4; do drop "10.0.$number.2" "100$number" "${holders[number]}"; done
as_member drop 127.0.0.1 1005
drop 127.0.0.1 1006
export -f drop
nsenter --net -t "${holders[3]}" bash -c 'drop 10.0.3.1 1007'
kill "${holders[@]}"
while [[ -n $(cat groups/chosen{,/below}/cgroup.procs) ]]; do sleep 0.05; done
remove_cgroup
awk '$6 == "UDP" { print $1, $NF } / more on the host/ { print "and some with no owner" }' output | sort
