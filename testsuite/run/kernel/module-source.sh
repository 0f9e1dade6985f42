# needs: module
# The kernel gets the module's own file, which IMA can appraise, and a copy only once that must be renamed.
cp "$MODULE" script.ko
exec 5< <(exec staprun "$MODULE" reports=1)
watcher=$!
read -r -u 5 line && echo "$line"
staprun -R script.ko
# Loads of one file at once would be merged into one, so a file that is being loaded is copied.
flock script.ko staprun -R script.ko
kill "$watcher"
cat <&5
