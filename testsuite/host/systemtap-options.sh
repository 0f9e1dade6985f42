# shellcheck disable=SC2016,SC2088 # stap expands these.
# The options, variables and rc file of SystemTap's stap work, or are refused by name.
run() { stap --runtime=user "$@"; }
first_line() { noting_status "$@" 2>&1 | sed -n 1p; }
script='global unread probe oneshot { unread = 1; println("ran") }'
mkdir work
run --no-global-var-display --prologue-searching=never --download-debuginfo=no --check-version --save-uprobes \
  --rlimit-fsize=100000000 --sysenv=PATH=/bin --use-server-on-error=no -e "$script"
run --tmpdir=work -p4 --modinfo=author=someone -m tagged -e "$script" >/dev/null 2>&1
find work -name stap-script.c | wc -l | sed 's/^/C files kept in --tmpdir: /'
strings tagged | grep author=
stap --clean-cache
first_line stap --use-server -e "$script"
first_line stap --trust-servers=ssl -e "$script"
first_line run -DMAXACTON=5 -p2 -e "$script"
for seconds in 010 08 100000; do run -T $seconds -p2 -e "$script" | grep -o 'timer.s([0-9]*)' | sort -u; done
SYSTEMTAP_RELEASE=$RELEASE stap --dump-kernel | grep -c "^release.$RELEASE" |
  sed 's/^/SYSTEMTAP_RELEASE chooses the kernel: /'

echo "- rc"
mkdir -p "settings" "home/my tapsets" home/more
echo 'function mine() { return 1 }' >"home/my tapsets/a.stp"
echo 'function more() { return 2 }' >home/more/b.stp
printf '\xef\xbb\xbf%s\r\n%s\r\n%s' '-I "$HOME/my tapsets" # quoted' $'# an old Mac\r-I ~/more' '-DMAXACTION=(8*1024)' >settings/rc
HOME=$PWD/home SYSTEMTAP_DIR=$PWD/settings run -p2 -e 'probe begin { println(mine(), more()) }' | grep -c '^\(function \)\?m\(ine\|ore\)'
SYSTEMTAP_DIR=$PWD/settings first_line stap -r "$RELEASE" -w --sign-module -p4 -e "$script" | sed "s|$PWD/||"

echo "- other packages' tapsets"
mkdir -p share/systemtap/tapset
echo 'probe shop.open = oneshot { name = "shop" } function shop_id() { return ctime(0) }' >share/systemtap/tapset/shop.stp
echo 'function ctime:string(seconds:long) { return "theirs" }' >share/systemtap/tapset/ctime.stp
XDG_DATA_DIRS=$PWD/share run -e 'probe shop.open { printdln(" ", name, shop_id()) }'
cp "$FIXTURES/markers" libshop.so.3
stap -r "$RELEASE" -l "process(\"$PWD/libshop.so\").function(\"main\")" | cut -d'"' -f2 | sed "s|$PWD/||"
