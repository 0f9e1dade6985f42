# needs: x86_64
# A stepped program sees no trap flag and survives the script's end, whenever that comes, even while it is stopped.
mkfifo ready
"$FIXTURES/hardy" >ready &
pid=$!
read -r <ready
for enough in 1 777 2500; do staprun -x "$pid" "$MODULE" enough=$enough; done
staprun -x "$pid" "$MODULE" enough=1000000000 announce=1 >ready &
runner=$!
exec 5<ready
read -r <&5
kill -STOP "$pid"
kill -TERM "$runner"
wait "$runner"
kill -CONT "$pid"
kill -TERM "$pid"
wait "$pid"
echo "status $?"
