# shellcheck shell=bash
# A task has a wchan only once it is off its CPU.
sleep 1000 &
until [[ $(</proc/$!/wchan) == *nanosleep* ]]; do :; done
kill $!
wait
