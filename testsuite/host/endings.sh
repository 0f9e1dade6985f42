# One request to stop gives the whole end report, however many signals carry it, and nothing is left behind.
script='probe begin { system("touch started") } probe end { for (i = 0; i < 50000; i++) printf("%60d\n", i) }'
appears() { until [[ -e $1 ]]; do sleep 0.05; done; }
for place in --runtime=user "--runtime=user --remote=direct://"; do
  rm -f started report
  mkfifo report
  # shellcheck disable=SC2086 # Several words.
  timeout 600 stap $place -DMAXACTION=100000 -e "$script" >report &
  exec 3<report
  appears started
  kill -TERM $!
  # The reader stalls while the signals arrive.
  sleep 0.3
  wc -l <&3
  wait $!
done

echo "- the command's children"
stap --runtime=user -c 'sleep 600 & echo $! >child; echo; wait' -e 'probe input.line { exit() }' >/dev/null < <(
  appears child
  echo
)
while [[ $(ps -o stat= -p "$(<child)") == S* ]]; do sleep 0.05; done
echo gone
