# The runtime's files call each other in one direction only, and those of a folder, which are compiled as one, share no
# static variable by chance.
# Embedded C may call anything, so the whole runtime is built for it.
SYSTEMTAP_DIR=$PWD/cache TMPDIR=$PWD stap -r "$RELEASE" -g -k -p4 -e 'probe begin { println(%{ 1 %}) }' >/dev/null 2>&1
runtime=$(echo "$PWD"/stap*/specimen/runtime)
find "$runtime" -name whole-folder.c | while read -r unit; do
  folder=${unit%/*}
  compile=$(sed -nE '1 { s/^[^=]*= //; s/;.*//; p }' "$folder/.whole-folder.o.cmd")
  # kbuild runs its commands in the kernel's tree or, later, in the module's.
  [[ $compile == *"$runtime"* ]] && start=$(dirname "$KERNEL_CONFIG") || start=$runtime/..
  while IFS='"' read -r _ file _; do (cd "$start" && sh -c "${compile//whole-folder./${file%c}}"); done <"$unit"
  rm "$folder/whole-folder.o"
  nm "$folder"/*.o | awk '$2 ~ /^[bdr]$/ && $3 !~ /[.]/ && seen[$3]++ { print "shared: " $3 }'
done
"$TEST_DIR/data/call-circles" "$runtime"
