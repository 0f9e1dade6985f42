# timeout: 1800
# mallocleak keeps any number of blocks.
stap --vm --example mallocleak -c "$FIXTURES/leaks 100001" | sed -nE 's/from .*;main;/from /p'
