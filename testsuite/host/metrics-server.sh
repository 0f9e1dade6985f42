# --metrics, from a guest: 100,000 series with any bytes in their labels, histograms, clients that stall, and refusals.
# needs: program:promtool program:curl
port=$(python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])')
get() { curl --noproxy '*' -sS "${@:2}" "http://127.0.0.1:$port$1"; }
refusal() { exits 1 "$@" 2>&1 | sed -n "s/$port/PORT/; /^ERROR/p"; }

mkfifo output
stap --vm --metrics "$port" "$TEST_DIR/data/metrics.stp" >output &
script=$!
exec 3<output
read -r _ <&3 || exit

echo "== beside clients that ask for nothing, and one that reads only the first line"
for _ in {1..20}; do exec {silent}<>"/dev/tcp/127.0.0.1/$port"; done
exec {slow}<>"/dev/tcp/127.0.0.1/$port"
printf 'GET /metrics HTTP/1.1\r\n\r\n' >&"$slow"
read -r version status _ <&"$slow"
echo "$version $status"
get /metrics -o scrape -w '%{http_code} %{content_type}\n'
# Later releases of promtool look for duplicates in quadratic time, so it takes the series in slices.
grep -a '^count_total' scrape | split -l 4000 --filter="{ grep -a '^# .* count_total' scrape; cat; } | promtool check metrics"
grep -av '^count_total\|^# .* count_total' scrape | promtool check metrics
"$TEST_DIR/data/check-series" <scrape
grep -av '^count_total\|^# HELP' scrape

echo "== other requests"
printf 'nonsense\r\n\r\n' >&"$silent"
get / -w '%{http_code}\n'
get /metrics -X POST -w '%{http_code}\n'
echo "listens on $(ss -Hltn "sport = $port" | awk '{ print $4 }' | sed "s/$port/PORT/")"

echo "== refusals"
one='probe prometheus { @prometheus_dump_array0(1, "one") }'
refusal stap --vm --metrics "$port" -e "$one"
for address in 65536 :80 name:80 ::1:80 '[::1]'; do refusal staprun --metrics "$address" none.ko; done
refusal staprun -L --metrics 80 none.ko
refusal stap --vm --metrics 0 -e "$one"
refusal stap --remote direct: --metrics 80 -e "$one"
refusal stap --runtime=user --metrics 80 -e "$one"
stap -r "$RELEASE" -p4 -m no_metrics -e 'probe begin { exit() }' >/dev/null
refusal staprun --metrics 0 no_metrics.ko

echo "== the end, with the slow client still there"
kill "$script"
cat <&3
wait "$script"
