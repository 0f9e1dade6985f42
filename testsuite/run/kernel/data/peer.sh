# shellcheck shell=bash
# SystemTap 4.8's own staprun and stap-merge, as an outside check of the protocol.

peer=${XDG_CACHE_HOME:-$HOME/.cache}/spile-peer
if [[ ! -x $peer/usr/bin/staprun ]]; then
  echo "there is no SystemTap runtime to compare with; scripts/fetch-peer unpacks one" >&2
  exit 77
fi

peer_staprun() {
  local status
  SYSTEMTAP_STAPRUN=$peer/usr/bin/staprun SYSTEMTAP_STAPIO=$peer/usr/lib/systemtap/stapio "$peer/usr/bin/staprun" "$@"
  status=$?
  # It turns this off for the whole machine.
  echo 1 >/proc/sys/debug/kprobes-optimization
  return $status
}

peer_merge() {
  "$peer/usr/bin/stap-merge" "$@"
}
