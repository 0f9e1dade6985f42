# Only a program's own user, or root, may connect to its sampler. The program is $FIXTURES/obedient.
if ((EUID != 0)); then
  echo "only root can play several users" >&2
  exit 77
fi
place=$(mktemp -d /tmp/spile-userXXXXXX)
trap 'rm -rf "$place"' EXIT
cp "$FIXTURES/obedient" "$TEST_DIR/data/sampler/frames.py" "$(dirname "$(command -v stap)")"/../libexec/spile/libspile-sampler.so "$place"
chmod -R a+rX "$place"
cd "$place" || exit

coproc setpriv --reuid 65534 --regid 65534 --clear-groups env LD_PRELOAD="$place/libspile-sampler.so" ./obedient
echo where >&"${COPROC[1]}"
read -r <&"${COPROC[0]}"
for user in 65533 65534 0; do
  setpriv --reuid $user --regid $user --clear-groups /usr/bin/python3 -B -c "import frames
client = frames.Client($COPROC_PID)
reply = client.start()
print($user, reply)
if reply == 'ok': client.end()"
done
