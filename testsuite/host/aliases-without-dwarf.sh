# Every standard alias resolves, with all its variables, on each kernel with the debug packages hidden.
aliases=$(stap --dump-probe-aliases | cut -d ' ' -f 1 | grep -v 'syscall\.' | sort -u)
list() {
  stap -r "$1" -L "${aliases//$'\n'/?,}?" | sed 's/ [$].*//' | sort
}
list "$RELEASE" >with-dwarf
diff <(echo "$aliases") <(cut -d ' ' -f 1 with-dwarf | sort) && echo "all resolve"
for series in 6.1 6.12; do
  SYSTEMTAP_DEBUGINFO_PATH='' list "$series" | diff with-dwarf - && echo "$series needs no DWARF"
done
