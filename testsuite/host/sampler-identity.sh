# $FIXTURES/touchy and setpriv give up root just the same when they are sampled, in each way.
# shellcheck source=testsuite/host/data/touchy-programs.sh
source "$TEST_DIR/data/touchy-programs.sh"
if ((EUID != 0)); then
  echo "only root can change its identity" >&2
  exit 77
fi

check() {
  build_counter
  for way in inside outside protocol; do
    echo "-- $way"
    compare $way "./touchy drop-root"
    compare $way "setpriv --reuid=65534 --regid=65534 --clear-groups id && ./touchy plain"
  done
}
stays_root=1 with_touchy_programs check
