# --metrics under --runtime=bpf: each scrape runs the handler once, a failed one gives no text, and other files are refused.
# needs: program:curl
port=$(python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])')
get() { curl --noproxy '*' -sS "http://127.0.0.1:$port/metrics" "$@"; }

mkfifo output
stap --bpf --vm --metrics "$port" --suppress-handler-errors -e '
  global squares[5000], scrapes
  probe begin { for (i = 1; i <= 3000; i++) squares[i] = i * i; println("ready") }
  probe prometheus { @prometheus_dump_array1(squares, "square", "of") }
  probe prometheus { if (++scrapes == 2) error("made up"); @prometheus_dump_array0(scrapes, "scrapes") }
  probe end { println("scrapes: ", scrapes) }' >output 2>errors &
script=$!
exec 3<output
read -r _ <&3 || exit

get | awk -F'[" ]' '/^square/ { right += $2 * $2 == $4; next } /^[^#]/ { print } END { print right, "squares" }'
get -w '%{http_code}\n'
get | grep '^scrapes'
kill -TERM "$script"
cat <&3
wait "$script"

# shellcheck disable=SC2016
exits 1 stap --bpf --vm -p2 -e 'probe procfs("state").read { $value = "x" }' 2>&1 | grep -o 'BPF can make no file'
