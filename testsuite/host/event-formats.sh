# emit() and everything else that a script writes, in each format, from a process under the sanitizers.
# env: STAP_USER_CFLAGS='-g -fsanitize=address,undefined -fno-sanitize-recover=all'
# shellcheck disable=SC2016
run() { stap --runtime=user "$@"; }
every=$TEST_DIR/data/every-record.stp
plainly() { sed -E 's/^\[?[0-9]{10}\.[0-9]{9}\]?/TIME/; s/(time|seconds|[pt]id)(=|":| = )[0-9]+/\1\2N/g; s/stap_[0-9a-f]+/PROGRAM/'; }
# Fails on a line that is not valid UTF-8 or JSON.
strictly() { python3 -c 'import json, sys
for line in sys.stdin.buffer: json.loads(line.decode()); sys.stdout.buffer.write(line)'; }

echo "== text"
run "$every" 2>/dev/null | plainly | grep -a '^TIME'
echo "== json"
run --format=json "$every" 2>errors | strictly | plainly
cat errors
echo "== ctf"
run -w --format=ctf -o trace "$every" | sed -n 1,4p
babeltrace2 --clock-seconds --no-delta trace 2>&1 | plainly

echo "== warnings and errors of the translator, the script and staprun"
exits 1 run --format=json -e 'global idle probe begin { error("no") }' 2>/dev/null | strictly | grep 'warning\|error'
noting_status run --format=json -o file -e 'probe end {}' -c 'sh -c "echo printed; exit 3"' 2>/dev/null
echo "status $STATUS"
grep warning file

echo "== records longer than a line of the transport"
long='probe begin { s = "\t\\é" for (i = 0; i < 13; i++) s .= s emit("long", "a", s, "b", s) print(s) exit() }'
run -DMAXSTRINGLEN=40000 --format=json -e "$long" | python3 -c 'import json, sys
records = [json.loads(line) for line in sys.stdin]
wanted = "\t\\é" * 8192
print([record["fields"] == {"a": wanted, "b": wanted} for record in records if record["type"] == "event"],
      "".join(record["text"] for record in records if record["type"] == "text") == wanted)'
run -DMAXSTRINGLEN=40000 -e "$long" | sed -n 1p | grep -o '\\t\\\\\\303\\251' | wc -l

echo "== interruptions"
ticks='global n probe timer.ms(1) { emit("tick", "n", ++n) if (n == 50) println("going") } probe end { println(n) }'
mkfifo printed
for signal in INT TERM KILL; do
  stap --runtime=user --format=ctf -o trace -e "$ticks" >printed &
  { read -r _ && kill -s "$signal" $! && last=$(cat); } <printed
  noting_status wait $!
  echo "$signal: status $STATUS, $(babeltrace2 trace 2>&1 | sed -n "${last}s/.*{ n = $last }\$/all/p; $((last + 1))p") of its events"
done 2>/dev/null
exits 1 run --format=json -e "$ticks" 2>errors | head -n 1
noting_status run --format=json -e "$ticks" -o /dev/full 2>>errors
echo "status $STATUS"
grep ERROR errors

echo "== names that differ by an underscore"
run --format=ctf -o underscores -e 'probe oneshot { emit("e", "_x", 1, "x", 2) }'
babeltrace2 underscores | grep -o '{ x.*'
