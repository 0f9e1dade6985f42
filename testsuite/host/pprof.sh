# --pprof, as Go's pprof reads it: counts, units, lines, mappings and build IDs, from a guest and from a process.
# needs: program:go
pprof() { go tool pprof -symbolize=none "$@"; }
# The flat and cumulative values of the rows that match.
top() {
  pprof -top -nodefraction=0 "${@:2}" |
    awk -v wanted="$1" '$2 ~ /[0-9]%$/ && $6 ~ wanted { sub(".*/", "", $7); print $6, $7, $1, $4 }' | sort
}

echo "== from a guest, beside a flame graph"
program=$FIXTURES/nested-calls
stap --vm --pprof calls.pb.gz --flamegraph calls.svg -c "$program 2" -e '
  global calls
  probe syscall.getpgrp { if (pid() == target()) calls[stack_id()]++ }
  probe end { foreach (n = s in calls) print_folded("a\033b", s, 1000 * n, "microseconds") println("done") }'
gzip -t calls.pb.gz
top '^(main|left|right|descend|leaf|do_syscall_64)$' calls.pb.gz
top '^(main|leaf)$' -lines calls.pb.gz
pprof -raw calls.pb.gz >raw
grep -A 1 '^Samples' raw
grep -o 'label:.*' raw | uniq
build_id=$(readelf -n "$program" | sed -n 's/.*Build ID: //p')
sed -n '/^Mappings/,$p' raw | awk '/nested-calls|kernel/ { $1 = $2 = ""; print }' | sed "s/$build_id/BUILD-ID/"
# An address is its mapping's start and a place in the file, which for this program is also what nm gives.
address=$(sed -n 's/.*: 0x1\([0-9a-f]*\) M=1 right .*/\1/p' raw)
addr2line -fe "$program" "$address" | sed -n 1p
grep -o '<title>left[^<]*' calls.svg

echo "== several units, and a script's own lines"
stap --runtime=user --pprof own.pb.gz -e 'probe oneshot {
  print("pid 4242\nmain;parse 12\nmain;write\377 3\n") print_folded("heap", 0, 2048, "bytes") print_folded("heap", 0, 1024, "bytes") }'
top . own.pb.gz
top . -sample_index=bytes own.pb.gz

echo "== refusals"
refusal() { exits 1 "$@" 2>&1 | grep ERROR; }
stap --runtime=user -p4 -m quiet -e 'probe oneshot { println("pid 4242") }' >/dev/null
refusal staprun --pprof none.pb.gz ./quiet
refusal staprun --pprof same --flamegraph ./same ./quiet
refusal staprun --pprof quiet ./quiet
refusal staprun --pprof missing/file ./quiet
refusal staprun --pprof none.pb.gz --format=json ./quiet
refusal stap --vm -b --pprof none.pb.gz -e 'probe oneshot {}'
