# stap-prep, on a machine that is made to lack things. apt-get and sudo are stand-ins.
mkdir tools root home
IFS=: read -ra folders <<<"$PATH"
for folder in "${folders[@]}"; do ln -s "$folder"/* tools/ 2>/dev/null || true; done
rm -f tools/{qemu-system-x86_64,apt-get,sudo}
printf '#!/bin/bash\n"$@"\n' >tools/sudo
cat >tools/apt-get <<END
#!/bin/bash
echo "apt-get \$*"
[[ -e fail ]] && exit 100
ln -s $(command -v qemu-system-x86_64) $PWD/tools/
END
chmod +x tools/{sudo,apt-get}
program=$(command -v stap-prep)

prep() {
  echo "-- $1"
  shift
  PATH=$PWD/tools with_status "$program" "$@" 2>&1 | sed "s/$RELEASE/RELEASE/g; s/sudo //; s,'/.*/fetch-kernel,'fetch-kernel,"
}

XDG_DATA_HOME=$PWD/home prep "a bare machine" --check --debug --sysroot root 9.9.9-none
prep "an unknown option" --frobnicate
prep "a release that is none" '1; reboot'
touch fail
prep "apt-get fails" --yes --debug "$RELEASE"
rm fail
prep "the user agrees" --debug "$RELEASE" <<<y

# From a cache of its own, so that the runtime is seen to be built ahead.
export SYSTEMTAP_DIR=$PWD/home/cache
rm tools/qemu-system-x86_64
XDG_DATA_HOME=$PWD/home prep "the user declines" --sysroot root 9.9.9-none <<<n
echo "commands that build the runtime again: $(stap --runtime=user -vvv -p4 -e 'probe end {}' 2>&1 | exits 1 grep -c -e -nostdlib)"
echo "commands that build the script: $(stap --runtime=user -vvv -p4 -e 'probe end { println(1) }' 2>&1 | grep -c '^Running')"
