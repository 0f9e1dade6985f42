# A guest that starts from the snapshot of an earlier boot has nothing else of the earlier run.
export SYSTEMTAP_DIR=$PWD/settings
in_guest() { stap --vm -c "$1" -e 'probe begin { }'; }
snapshot() { stat -c '%n %i' settings/cache/spile/guest-snapshot-*; }
# shellcheck disable=SC2016
echo 'echo "$WORD $(cat file)"; cat /proc/sys/kernel/random/{boot_id,uuid}; date +%s' >look

echo old >file
WORD=earlier in_guest 'bash look' >first
saved=$(snapshot)
for run in second third; do
  echo "$run file" >file
  start=$(date +%s)
  WORD=$run in_guest 'bash look' >"$run"
  head -n 1 "$run"
  (($(tail -n 1 "$run") >= start)) || echo "the clock is behind"
done
[[ $(snapshot) == "$saved" ]] && echo "the snapshot was used"
echo "random numbers: $(grep -h -e - first second third | sort -u | wc -l)"

cat >hotplug <<'END'
for state in 0 1; do
  echo $state >/sys/devices/system/cpu/cpu1/online
  cat /sys/devices/system/cpu/online
done
taskset -c 1 echo "on the second CPU"
END
in_guest 'sh hotplug'

# A damaged snapshot is replaced.
truncate -s 1M "${saved% *}"
in_guest 'echo booted'
(($(stat -c %s "${saved% *}") > 1 << 20)) && echo replaced

# Another QEMU gets a snapshot of its own, and one that cannot load it boots.
mkdir programs
cat >programs/qemu-system-x86_64 <<END
#!/bin/sh
case "\$*" in *-incoming*) touch "$PWD/refused"; exit 1;; esac
exec $(command -v qemu-system-x86_64) "\$@"
END
chmod +x programs/*
PATH=$PWD/programs:$PATH in_guest true
echo "snapshots: $(snapshot | wc -l)"
PATH=$PWD/programs:$PATH in_guest 'echo booted'
ls refused
