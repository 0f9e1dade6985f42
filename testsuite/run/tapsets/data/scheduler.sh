# shellcheck shell=bash
# A task shows its system call, here clock_nanosleep, only once it is off its CPU.
sleep 1000 &
until [[ $(</proc/$!/syscall) == '230 '* ]]; do :; done
kill $!
wait
