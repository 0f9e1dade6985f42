# shellcheck disable=SC2016 # They are the script's variables.
# Debug information is used only if it is the program's own, and what is missing or ambiguous is named.
analyse() { noting_status stap -r "$RELEASE" -p2 -e "$1" 2>&1 >/dev/null | grep -E '^(semantic|WARNING)|hint:' | sed "s|$PWD/||g" || echo fine; }
reads_member() { analyse "probe process(\"./$1\").function(\"weigh\") { println(\$box->width) }"; }
write_source() {
  echo "struct box { long $1, $2, depth, weight; }; char filler[600000] = {1};
        long weigh(struct box *box) { return box->width; } int main(void) { return 0; }" >box.c
}

echo "- a dwz file of another build"
build_pair() {
  gcc -g box.c -o "$1" && gcc -g box.c -o twin && dwz "${@:2}" -m "$PWD/common.debug" "$1" twin
}
write_source width height
build_pair old
reads_member old
write_source height width
build_pair new
reads_member old
build_pair fifth -5
reads_member fifth

echo "- a .dwo file that comes back"
gcc -g -gsplit-dwarf box.c -o split
mv split-box.dwo away
reads_member split | head -n 1
mv away split-box.dwo
reads_member split

echo "- two structures of one name"
echo 'struct box { int lid; } other;' >other.c
gcc -g box.c other.c -o both
analyse 'probe begin { println(&@cast(0, "box", "./both")->width) }'
analyse 'probe begin { println(&@cast(0, "box{lid}", "./both")->lid) }'
stap -r "$RELEASE" -p2 -e 'probe process("./both").function("weigh") { println(@cast(0, "box")->width) }' >/dev/null

echo "- no library to ask a server with"
gcc box.c -o bare
mkdir broken
: >broken/libdebuginfod.so.1
LD_LIBRARY_PATH=$PWD/broken DEBUGINFOD_URLS=http://127.0.0.1:1 reads_member bare | grep -o 'libdebuginfod.so.1 is not installed'

echo "- a server that fails"
mkfifo port
/usr/bin/python3 -c 'import http.server as s
class Busy(s.BaseHTTPRequestHandler):
    def do_GET(self): self.send_error(503)
server = s.HTTPServer(("127.0.0.1", 0), Busy)
print(server.server_port, flush=True)
server.serve_forever()' >port 2>/dev/null &
trap 'kill $!' EXIT
read -r number <port
DEBUGINFOD_CACHE_PATH=$PWD/downloads DEBUGINFOD_URLS=http://127.0.0.1:$number no_proxy=127.0.0.1 reads_member bare |
  grep -o 'asking the servers.*503'
