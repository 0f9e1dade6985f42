# A client that knows only the published protocol talks to the sampler library, in $FIXTURES/obedient.
# shellcheck source=testsuite/host/data/ordinary-user.sh
source "$TEST_DIR/data/ordinary-user.sh"

exchange() {
  cp libburner.so libburner-third.so
  /usr/bin/python3 exchange.py
  echo "it needs: $(readelf -d "$SAMPLER" | sed -n 's/.*NEEDED.*\[\(.*\)\]/\1/p' | grep -v ld-linux)"
}
as_ordinary_user exchange obedient libburner.so libburner-twin.so
