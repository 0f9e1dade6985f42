# shellcheck shell=bash
# Boots a guest with sshd for each kernel. The ssh that is then in PATH knows them as "old" and "new", and "dead" as a
# port where nothing listens. new_architecture and new_path, if they are set, are for "new".

free_ports() {
  python3 -c '
import socket
held = [socket.create_server(("127.0.0.1", 0)) for _ in range(3)]
print(*(each.getsockname()[1] for each in held))'
}

read -r old_port new_port dead_port < <(free_ports)
ssh-keygen -q -t ed25519 -N '' -f host-key
ssh-keygen -q -t ed25519 -N '' -f user-key
echo "guest $(cat host-key.pub)" >known-hosts
cat >ssh-config <<END
Host old
  Port $old_port
Host new
  Port $new_port
Host dead
  Port $dead_port
Host *
  HostName 127.0.0.1
  HostKeyAlias guest
  User root
  IdentityFile "$PWD/user-key"
  IdentitiesOnly yes
  UserKnownHostsFile "$PWD/known-hosts"
  KexAlgorithms curve25519-sha256
  BatchMode yes
END
cat >sshd-config <<END
HostKey "$PWD/host-key"
AuthorizedKeysFile "$PWD/user-key.pub"
StrictModes no
END
cat >serve.sh <<'END'
set -e
modprobe virtio_net
ip address add 10.0.2.15/24 dev eth0
ip link set eth0 up
mkdir -p /run/sshd
# A plain shell with no start-up files, in an account that is not locked.
sed -i 's|^root:.*|root:*:0:0::/:/bin/sh|' /etc/passwd
/usr/sbin/sshd -f sshd-config -o "SetEnv \"PATH=$1\"" -E sshd.log
until grep -q '^ *[0-9]*: 00000000:0016' /proc/net/tcp; do sleep 0.1; done
echo up
read -r _
END
mkdir bin
printf '#!/bin/bash\nexec %q -F %q "$@"\n' "$(command -v ssh)" "$PWD/ssh-config" >bin/ssh
chmod +x bin/ssh

mkfifo old.in old.out new.in new.out
GUEST_SSH_PORT=$old_port "$IN_GUEST" 6.1 sh serve.sh "$PATH" <old.in >old.out &
guests=($!)
SPILE_ARCHITECTURE=${new_architecture-} GUEST_SSH_PORT=$new_port "$IN_GUEST" 6.12 sh serve.sh "${new_path-$PATH}" <new.in >new.out &
guests+=($!)
exec 6>old.in 7<old.out 8>new.in 9<new.out
export PATH=$PWD/bin:$PATH
read -r _ <&7 && read -r _ <&9 || exit

# Fails if a guest's kernel reported trouble.
stop_guests() {
  echo >&6
  echo >&8
  wait "${guests[0]}" && wait "${guests[1]}"
}
