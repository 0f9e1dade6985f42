# A long read is whole while the arrays change. Neither its failure nor its reader's death harms the script, which can
# end in the middle of one.
# needs: program:curl
mkfifo output
staprun --metrics 0 "$MODULE" >output 2>&1 &
script=$!
exec 3<output
read -r _ _ _ url <&3
echo "${url%:*}"
cd /proc/systemtap/case_long_reads || exit
get() { curl --noproxy '*' -sS "$@" "$url"; }
check() {
  awk -F'[{" ]' 'seen[$0]++ { twice++ } $1 == "steady" && $5 == 3 * $3 { steady++ } $1 == "moving" && $5 != $3 { wrong++ }
    END { print steady " steady, " wrong + 0 " wrong, " twice + 0 " twice" }'
}
check <__prometheus
get | check

/usr/bin/python3 -S -c '
import json
data = json.load(open("data.json", encoding="utf-8"))
print(data["rows"] == [{"__id": str(i), "square": i * i, "name": "caf\ufffdc3"} for i in range(3000)], data["long"] == "\t\"" * 2000)'

echo "== a handler that fails"
echo >./break
get -w '%{http_code}\n'
read -r label message _ <&3
echo "$label $message"

echo "== a reader that is killed"
cat endless &
read -r _ <&3
kill $!
exits 143 wait $!
get | check

echo "== the end of the script"
cat endless 2>&1 &
read -r _ <&3
kill "$script"
exits 1 wait $!
with_status wait "$script"
