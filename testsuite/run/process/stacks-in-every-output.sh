# staprun names the frames of a program that has been deleted, into bulk files, and after it has attached anew.
# stderr: runs on, detached
sums() { stap-merge bulk_* | awk -F'[; ]' '/;leaf;getpg(rp|id);.*do_(syscall_64|el0_svc)/ { for (i = 1; $(i + 1) != "leaf"; i++); sum[$i] += $NF }
  END { print sum["left"] + 0, sum["right"] + 0, sum["descend"] + 0 }'; }
cp "$FIXTURES/nested-calls" gone
staprun -o bulk -c "sh -c './gone 1; rm gone'" "$MODULE"
sums

cp "$FIXTURES/nested-calls" gone
rm bulk_*
mkfifo ran
staprun -o bulk -c "sh -c './gone 1; echo >ran; exec sleep 1000'" "$MODULE" &
read -r _ <ran
kill -QUIT $!
wait $!
rm bulk_*
staprun -A -o bulk "$(basename "$MODULE" .ko)" &
until [[ -e bulk_0 ]]; do sleep 0.1; done
kill $!
wait $!
sums
pkill -x sleep || true
