# shellcheck shell=bash

# burn_until_report: has "obedient", on descriptors 5 and 6, work until a line comes on 7. The line goes in $report.
# shellcheck disable=SC2034
burn_until_report() {
  for _ in {1..300}; do
    read -r -t 0.1 -u 7 report && return
    echo "burn 50" >&5
    read -r -u 6
  done
  echo "no sample came"
  exit 1
}

# as_ordinary_user FUNCTION [FIXTURE...]: runs the function without root, from a relocated copy of Spile, in a folder
# that holds the fixtures and data/sampler. The checkout and the build may lie where only root can look.
# With stays_root set, it keeps the caller's identity.
as_ordinary_user() {
  local function=$1 built drop=()
  shift
  built=$(dirname "$(dirname "$(command -v stap)")")
  place=$(mktemp -d /tmp/spile-userXXXXXX)
  trap 'rm -rf "$place"' EXIT
  mkdir -p "$place/spile/"{bin,libexec/spile,share/spile} "$place/home"
  cp "$built"/bin/{stap,staprun} "$place/spile/bin"
  cp "$built/libexec/spile/libspile-sampler.so" "$place/spile/libexec/spile"
  cp -rL "$built"/share/spile/{runtime,tapset} "$place/spile/share/spile"
  cp "$TEST_DIR"/data/sampler/* "${@/#/$FIXTURES/}" "$place/home"
  chmod -R a+rX "$place"
  if ((EUID == 0)) && [[ ! ${stays_root-} ]]; then
    chown -R 65534:65534 "$place/home"
    drop=(setpriv --reuid 65534 --regid 65534 --clear-groups)
  fi
  "${drop[@]}" env -i -C "$place/home" HOME="$place/home" PATH="$place/spile/bin:/usr/bin:/bin" \
    SAMPLER="$place/spile/libexec/spile/libspile-sampler.so" bash -c "$(declare -f); $function"
}
