# timeout: 20000
"$SPILE_BUILD/libexec/spile/fetch-kernel" --bpf 7.3 >&2
"$SOURCE_DIR/testsuite/differential/run" 1 1000 6.1 6.12 7.3
