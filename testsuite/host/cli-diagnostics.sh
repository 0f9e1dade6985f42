#!/bin/bash
# What stap says, and with which status, when something is amiss.
check() {
  with_status stap --runtime=user "$@" 2>&1 | grep -E '^(WARNING|ERROR|[a-z]+ error|Pass|-W| +hint|[0-9]|status )|error:'
}
unused='probe begin { x = pid(); exit() }'
check -e "$unused"
check -w -e "$unused"
check -W -e "$unused"
stap --runtime=user -u -p2 -e "$unused" | grep -c 'x = pid' | sed 's/^/-u keeps the unused assignment: /'
check -e 'probe begin { exit() }' DMAXSKIPPED=9
check missing.stp
# shellcheck disable=SC2016
check --skip-badvars -e 'probe oneshot { println($nothing + 1, " is the sum") }'
printf 'function f() %%{\n  int fine;\n  undeclared = 1;\n%%}\nprobe begin { f() }\n' >'a b.stp'
check -g 'a b.stp' | grep -oE '^a b.stp:[0-9]+:[0-9]+: error|^Pass.*|^status.*'
exits 1 stap --color=always -e 'probe' 2>&1 | sed -n 1p | cat -v
stap --runtime=user -v -e 'probe oneshot {}' 2>&1 | cut -d: -f1 | paste -sd,
