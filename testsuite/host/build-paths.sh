#!/bin/bash
# kbuild's recorded commands and plain make give the same module, on each kernel.
script='global n, s probe timer.ms(9) { n[execname()] <<< 1; s = sprint(pid()) } probe end { print(s) }'
contents() {
  for section in .text .text.unlikely .rodata .data .return_sites __param .gnu.linkonce.this_module; do
    readelf -x "$section" "$1" | md5sum
  done
  # The rules for unwinding, less those that only end an object's code or repeat the one before.
  SRCARCH=x86 "$objtool" --dump=orc "$1" | grep -v -e 'sp:(und)' -e 'type:(und)' | sort -t+ -k1,1 -s | uniq -f 1 | tee "$1.rules" | md5sum
  [[ -s $1.rules ]] || echo "$1 has no rules"
  # The functions that may not be called through a pointer.
  readelf -rW "$1" | awk '/^Relocation/ { is_seal = /ibt_endbr_seal/ } is_seal && /R_X86/ { print $(NF - 2), $NF }' | sort
  readelf -p .modinfo "$1" | cut -d] -f2- | sort
  nm "$1" | grep -v -e __UNIQUE_ID -e ' U ' -e ____versions | cut -c18- | sort
}
makes_in() { awk '/^Running make/ { count++ } END { print count + 0 }' "$1"; }
for series in 6.1 6.12; do
  objtool=$(stap -r "$series" --dump-kernel | sed -n 's/^headers\t//p')/tools/objtool/objtool
  stap -r "$series" -p4 -e "$script" >/dev/null || exit 1
  # -k builds anew even if the cache has the module.
  stap -r "$series" -p4 -k -vv -m same -e "$script" >/dev/null 2>fast.log && mv same.ko fast.ko
  stap -r "$series" -p4 -k -vv -m same -e "$script" --plain-make >/dev/null 2>plain.log && mv same.ko plain.ko
  echo "$series: make ran $(makes_in fast.log) and $(makes_in plain.log) times"
  diff <(contents fast.ko) <(contents plain.ko) && echo "the modules agree"
  # Every import of the script has its version recorded.
  comm -23 <(nm -u fast.ko | awk '$1 == "U" { print $2 }' | sort) <(modprobe --dump-modversions fast.ko | awk '{ print $2 }' | sort)
  sed -n 's/^Keeping temporary directory "\(.*\)"/\1/p' fast.log plain.log | xargs rm -r
done

stap -r 6.1 -p4 -m again -e "$script" && stap -r 6.1 -p4 -m again -vv -e "$script" 2>&1 | grep -E '^(Running|Using)'
test -s "$(stap -r 6.1 -p4 -e "$script")" && echo "-p4 names the module"
exits 1 stap -r 1.2.3 -p4 -e "$script" 2>&1 | sed -n 1,2p
