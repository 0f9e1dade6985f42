# A build ID names a program or a library, and --cgroup is refused where it cannot work.
id=1111111111111111111111111111111111111111
list() { { stap "$@" 2>&1 || true; } | sed "s/@[^\"]*//; s|$PWD/||; s|$libc_id|ID|"; }
libc_id=$(readelf -n /lib/x86_64-linux-gnu/libc.so.6 | sed -n 's/.*Build ID: //p')
export SYSTEMTAP_DEBUGINFO_PATH=$PWD/debug DEBUGINFOD_CACHE_PATH=$PWD/cache

list -p2 -e "probe process(\"$id\").begin {}" | grep -F -e '[no-such' -e 'leads to'
mkdir -p "cache/$id" debug/.build-id/11
cp "$FIXTURES/service" "cache/$id/executable"
list -l "process(\"$id\").function(\"serve\")"
ln -s "$FIXTURES/service" "debug/.build-id/11/${id:2}"
list -l "process(\"$id\").function(\"serve\")"
list -l "process(\"$id\").library(\"$libc_id\").function(\"getpgid\")" | grep -o 'libc.so.6").*'

for option in --runtime=user --vm -x1; do list --cgroup /any "$option" -e 'probe begin {}'; done
with_status staprun --cgroup /any -x1 any.ko 2>&1
