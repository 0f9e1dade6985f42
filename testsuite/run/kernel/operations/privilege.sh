# A stapusr script runs only for members of the groups, and sees its owner's ordinary processes alone.
# shellcheck source=/dev/null
source "$TEST_DIR/../data/background.sh"
printf '%s\n' member:x:4001:4001::/:/bin/sh outsider:x:4002:4002::/:/bin/sh >>/etc/passwd
sed -i '/^stap/d' /etc/group
echo stapusr:x:4100:member >>/etc/group
as() { setpriv --reuid "$1" --regid "$1" --clear-groups "${@:2}"; }
cd /tmp || exit
for name in seen unseen-setuid unseen-setgid; do cp /bin/true $name; done
chmod u+s unseen-setuid
chmod g+s unseen-setgid

modinfo -F spile_privilege "$MODULE"
with_status staprun --user outsider "$MODULE" 2>&1

staprun --user member -o seen.log "$MODULE" &
eventually grep -qs ready seen.log
for uid in 0 4001 4002; do
  as $uid sh -c "./seen; ./unseen-setuid; ./unseen-setgid; $FIXTURES/calls"
done
for file in .cmd trace0; do
  exits 1 as 4001 cat "$(script_file $file)" 2>&1 | sed 's|.*/||'
done
kill -INT $!
wait $!
cat seen.log system-user
staprun --user member -c 'id -u' "$MODULE"

# Whoever attaches, system() is the owner's.
rm system-user
staprun --user member -L "$MODULE"
staprun -A -o attached.log "$MODULE" &
eventually grep -qs ready attached.log
kill -INT $!
wait $!
cat system-user
