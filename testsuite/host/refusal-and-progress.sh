#!/bin/bash
# A kernel that cannot run the script is explained, and a runtime's first build shows progress only on a terminal.
exits 1 stap -r 1.2.3 -e 'probe begin { exit() }' 2>&1 | grep -oE 'scripts cannot run in this|add --vm'
first_build="stap --runtime=user --disable-cache -e 'probe oneshot {}'"
export STAP_USER_CFLAGS=-O0 TERM=xterm
script -qec "$first_build" /dev/null | grep -ao 'Building the runtime'
echo "in a pipe: [$(eval "$first_build" 2>&1)]"
