#!/bin/bash
# The cache survives a killed build, concurrent runs, damage and a full disk, and notices a changed runtime.
# It uses --runtime=user, which builds quickly and goes through the same cache as a module.
export SYSTEMTAP_DIR="$PWD/odd dir" TMPDIR=$PWD/tmp STAP_USER_CFLAGS=-O0
mkdir tmp
hello() { stap --runtime=user "${@:2}" -e "probe oneshot { println($1) }"; }

# A compiler that stops for good, so that stap is sure to be in the middle of a build.
mkdir stuck && printf '#!/bin/sh\ntouch "%s/started"\nexec sleep 600\n' "$PWD" >stuck/cc && chmod +x stuck/cc
for signal in TERM KILL; do
  rm -f started
  PATH=$PWD/stuck:$PATH stap --runtime=user -e 'probe oneshot {}' &
  until [[ -e started ]]; do sleep 0.05; done
  kill -"$signal" $!
  noting_status wait $! 2>/dev/null
  echo "$signal: status $STATUS, $(find tmp -mindepth 1 -maxdepth 1 | wc -l) folders left"
done

for i in 1 2 3 4; do hello "$i" -vv >"run$i" 2>&1 & done
wait
echo "$(cat run? | grep -c -e '-o runtime.o') build of the runtime for runs $(grep -hx '[0-9]' run? | paste -sd,)"

for entry in "$SYSTEMTAP_DIR"/cache/spile/*; do truncate -s 100 "$entry"; done
hello 1 | sed 's/^/after the entries were cut short, run /'

cp -r "$SOURCE_DIR/runtime" changed
sed -i 's/"0123456789abcdef"/"0123456789ghijkl"/' changed/core/fields.c
hello 'sprintf("%x", 255)' -R changed

# Only a warning, if the cache's disk is full. A user namespace allows a small disk with no privileges.
mkdir full
SYSTEMTAP_DIR=$PWD/full unshare -rm sh -c 'mount -t tmpfs -o size=4k,mode=700 none full &&
  stap --runtime=user -e "probe oneshot { println(5) }"; find full -name "*.part*"' 2>&1 | grep -oE 'No space left|^5$|part' | uniq

SYSTEMTAP_DIR=$PWD/unused hello 6 --disable-cache && ! test -e unused && echo "nothing cached"
