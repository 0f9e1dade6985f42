# needs: translator
# -x and process(PID) find a program, and its libraries, that only its own mount namespace has.
# shellcheck disable=SC2016
mkdir private
mkfifo ready go
unshare -m sh -c 'mount -t tmpfs none private && cp /bin/dash private/shell &&
  exec private/shell -c "echo >ready; read -r _ <go"' &
target=$!
read -r _ <ready
{
  stap -x "$target" -l 'process.plt("read")'
  stap -x "$target" -l 'process("private/shell").library("libc.so.6").function("getpid")' | grep -o 'library("[^"]*")'
  stap -l "process($target).plt(\"read\")"
} | sed "s|$PWD/||; s|($target)|(PID)|"
echo >go
wait
