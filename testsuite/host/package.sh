# The Debian package is made and unpacked, though not installed: its control file, its man pages, a run from it, and
# its systemd unit.
# needs: program:systemd-analyze
built=$(dirname "$(dirname "$(command -v stap)")")
cpack --config "$built/CPackConfig.cmake" -B "$PWD" -D CPACK_DEBIAN_COMPRESSION_TYPE=zstd >log 2>&1 || cat log
package=$(echo spile_*_amd64.deb)
dpkg-deb --field "$package" Package Conflicts
dpkg-deb -x "$package" "odd place"
root="$PWD/odd place/usr"

# Each library that a file needs comes from a package that is named.
depends=" $(dpkg-deb --field "$package" Depends | sed -E 's/ \([^)]*\)//g; s/,//g') "
{ find "$root" -type f -exec readelf -d {} + 2>/dev/null || true; } | sed -n 's/.*NEEDED.*\[\(.*\)\]/\1/p' | sort -u |
  while read -r library; do
    owner=$(dpkg-query -S "*/x86_64-linux-gnu/$library" | sed 's/:.*//;q')
    [[ $depends == *" $owner "* ]] || echo "$library comes from '$owner', which is not a dependency"
  done
for tool in gcc libc6-dev make libdw1; do
  # Debian 13 adds t64 to a library's name.
  [[ ${depends//t64 / } == *" $tool "* ]] && echo "depends on $tool"
done
echo "odd owners or modes: $(dpkg-deb -c "$package" | grep -cvE '^(drwxr-xr-x|-rwxr-xr-x|-rw-r--r--|lrwxrwxrwx) root/root' || true)"
echo "files that name the checkout: $(exits 1 grep -rlF -e "$SOURCE_DIR/" -e "$built/" "$root" | wc -l)"

for program in stap staprun stap-merge stap-prep; do
  zcat "$root"/share/man/man[18]/"$program".[18].gz | groff -man -ww -Tascii -P-cbou -rLL=500n >page
  "$root/bin/$program" --help | sed -nE 's/^  (-[^ ]*( [^ ]+)*).*/ \1/p' | grep -oE ' --?[A-Za-z][a-z-]*' >options
  sed -n '/^OPTIONS/,/^EX/p' page >described
  while read -r option; do
    grep -qE "^ {7}(-., )?$option([][ =,]|$)" described || echo "$program's page lacks $option"
  done <options
  exits 1 grep -B 1 -x ' *\.' page
  [[ -s options && -f $root/share/bash-completion/completions/$program ]] && grep -m 1 "^ *$program - " page
done

"$root/bin/stap" --runtime=user --example profile -c "$FIXTURES/obedient 'burn 300'" | grep -o 'main;.*descend;spin' |
  sed -n '1s/;.*;/ to /p'

# The unit is sound where the package puts it, and its command runs a script until systemd's signal.
mv "odd place" image
unit=$PWD/image/usr/lib/systemd/system/spile@.service
# These stand in for systemd's own units.
printf '[Unit]\nDefaultDependencies=no\n' | tee image/usr/lib/systemd/system/{sysinit,basic}.target >/dev/null
with_status systemd-analyze verify --man=no --root="$PWD/image" spile@reads.service 2>&1
mkdir -p image/etc/spile
echo 'probe begin { println("started with ", @1) } probe end { println("ended") }' >image/etc/spile/reads.stp
command=$(sed -n 's|^ExecStart=||p' "$unit" | sed 's|%i|reads|; s|/etc/|image/etc/|')
mkfifo journal
PATH=$PWD/image/usr/bin:$PATH OPTIONS=--runtime=user ARGUMENTS=this sh -c "exec $command" >journal &
{ head -n 1 && kill $! && cat; } <journal
with_status wait $!
