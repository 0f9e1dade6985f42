# Bulk files, spelled out byte by byte: every later release must read these.
# stderr: the files lack 4294967293 records
record() { printf '%b\0\0\0%s' "$1\\x$(printf %02x ${#2})" "$2"; }
try() {
  echo "- $1"
  with_status stap-merge "${@:2}" 2>&1 | sed '/hint:/d'
}
{ record '\1\0\0\0' $'one\n' && record '\4\0\0\0' $'four\n'; } >'cpu 0'
{ record '\2\0\0\0' '' && record '\3\0\0\0' $'three\n'; } >cpu1
: >idle
try "in any order" cpu1 idle 'cpu 0'
try "labelled" -v cpu1 'cpu 0'
try "a file left out" 'cpu 0'
try "a file given twice" cpu1 'cpu 0' cpu1
head -c -2 'cpu 0' >short
try "a file cut short" short cpu1
echo "plain text, not records" >text
try "no bulk file" text
try "no such file" -o kept missing
try "the output among the inputs" -o cpu1 'cpu 0' cpu1
{ record '\xfe\xff\xff\xff' $'a\n' && record '\0\0\0\0' $'c\n'; } >late0
{ record '\xff\xff\xff\xff' $'b\n' && record '\1\0\0\0' $'d\n'; } >late1
stap-merge -o merged late1 late0
cat merged
