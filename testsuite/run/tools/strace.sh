# example: strace
# stap: --name=reads
# shellcheck source=testsuite/run/tools/data/ways.sh
source "$TEST_DIR/data/ways.sh"
check() { tail -n 3 | cut -c9- | sed -E 's/0x[0-9a-f]+/ADDRESS/'; }
each_way "$FIXTURES/reads"
events "$FIXTURES/reads" no/such

cp "$FIXTURES/file-chores" reads
as_command "./reads cold"
sed -nE 's/.*open(at\(AT_FDCWD, |\()(.*such.*)/open(\2/p' output
