# A user who is not root gets a guest too. A kernel WARNING there fails a command that succeeded.
# stderr: WARNING: raised by the test
# stderr: the guest's kernel reported the fault
as_user=()
if ((EUID == 0)); then
  # The build and the kernel may lie where only root can look, so the user gets its own view of them.
  place=$(mktemp -d /tmp/spile-userXXXXXX)
  trap 'rm -rf "$place"' EXIT
  chmod 755 "$place"
  cp -r "${IN_GUEST%/*/*}/libexec" "$place/"
  install -D -t "$place/bin" "$IN_GUEST"
  IN_GUEST=$place/bin/in-guest
  unpacked=${XDG_DATA_HOME:-$HOME/.local/share}/spile/kernels/$RELEASE
  if [[ -d $unpacked ]]; then
    mkdir -p "$place/spile/kernels/$RELEASE/usr"
    cp -a "$unpacked/boot" "$unpacked/lib" "$place/spile/kernels/$RELEASE/"
    mkdir -p "$place/spile/kernels/$RELEASE/usr/src/linux-headers-$RELEASE"
  fi
  as_user=(setpriv --reuid 65534 --regid 65534 --clear-groups env -C / PATH=/usr/bin XDG_DATA_HOME="$place")
fi
with_status "${as_user[@]}" "$IN_GUEST" "$RELEASE" \
  sh -c 'id -u | sed "s/^/uid in the guest: /"; echo "<4>WARNING: raised by the test" >/dev/kmsg'
