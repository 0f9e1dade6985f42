# shellcheck shell=bash
# A task shows its system call, here clock_nanosleep, only once it is off its CPU.
declare -A number=([x86_64]=230 [aarch64]=115)
sleep 1000 &
until [[ $(</proc/$!/syscall) == "${number[$HOSTTYPE]} "* ]]; do :; done
kill $!
wait
