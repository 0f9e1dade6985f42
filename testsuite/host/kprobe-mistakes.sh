# Each mistake in a rule, in emit() or in --format has an error of its own.
refuse() {
  exits 1 stap -r "$RELEASE" "$@" 2>&1 | grep -E 'rror|ERROR|hint' | sed -E "s/${RELEASE//+/.}/RELEASE/; s/[0-9]+ functions/N functions/; s/0x[0-9a-f]+ bytes/N bytes/"
}
for rule in vfs_raed type_show vfs_read+0x100000 do_int3 start_kernel =vfs_read name= vfs_read+x vfs_read+-1 0xzz 'vfs_*'; do
  refuse -p2 --kprobe "$rule"
done
for point in type_show+4 '' 0xzz; do refuse -p2 -e "probe kprobe.function(\"$point\") {}"; done
for call in '' '""' '"a", "b"' '"a", "b c", 1' '"a", "b", 1, "b", 2' '"a", execname(), 1' '1'; do
  refuse -p2 -e "probe begin { emit($call) }"
done
refuse --kprobe vfs_read --runtime=user
refuse --kprobe vfs_read --format=xml
refuse --kprobe vfs_read --format=ctf
refuse --kprobe vfs_read --format=json -b
mkdir full && touch full/notes
refuse --runtime=user -e 'probe begin { exit() }' --format=ctf -o full
refuse --runtime=user -e 'probe begin { exit() }' --format=ctf -o full/notes

echo "A rule is not caught by a script's own emit, and -T adds its timer:"
stap -r "$RELEASE" -p2 -T 3 --kprobe vfs_read -e 'function emit(s) { println(s) } probe end { emit("own") }' |
  grep -oE '^(timer|kprobe)[^ ]*|emit\(name'
echo "stapusr may emit, but learns no address:"
stap -r "$RELEASE" -p2 --privilege=stapusr -e 'probe begin { emit("mine") }' | grep -o 'emit(.*execname(), [^,]*'
