# env: SYSTEMTAP_DEBUGINFO_PATH=
# may-warn: WARNING: .* leaves out [0-9]+ sites that the kernel refuses
# may-warn: WARNING: [$][$]parms is "[?]" in the functions
# With only BTF and symbols, what can be trusted is listed, and the rest is refused with the package's name.
# shellcheck source=/dev/null disable=SC2016
source "$TEST_DIR/data/explain.sh"
list 'kernel.function("vfs_read").return'
list 'kernel.trace("sched_wakeup")'
list 'module("overlay").function("ovl_open")'
list 'kernel.trace("kvm:kvm_hypercall")'
explain 'kernel.statement("vfs_read@fs/read_write.c:*") {}'
explain 'kernel.function("vfs_read") { println($ret) }'
explain 'begin { println(@var("sysctl_nr_open")) }'
explain 'kernel.function("from_kuid") { println($kuid->val) }'
copy=$(stap -r "$RELEASE" -l 'kernel.function("*.isra.0")' | sed -n 1p)
explain "$copy.return { println(@defined(\$return) ? 1 : \$return) }" |
  grep -c 'optimised copy\|needs DWARF\|returns nothing' | sed 's/^/reasons why a copy has no result: /'

# Both sources must put every argument of these functions in the same place.
arguments() {
  stap -r "$RELEASE" -p2 -e 'probe kernel.function("ksys_*").exported.call ?, kernel.function("vfs_[f-s]*").exported.call { println($$parms) }' | grep printf | grep -v '[?{]' | sort -u
}
arguments >from-btf
(unset SYSTEMTAP_DEBUGINFO_PATH && arguments >from-dwarf)
(($(wc -l <from-btf) > 20)) && comm -23 from-btf from-dwarf && echo same
stap -r "$RELEASE" -p3 -e 'probe begin { println(symline(0)) }' 2>&1 >/dev/null | sed -n 's/^WARNING: //p' | mask

# Several of the kernel's source files have a structure, or a function, of each of these names.
explain 'begin { println(&@cast(0, "irq_info", "kernel")->irq) }' | grep -o "different structures are named 'irq_info'"
explain 'kernel.function("type_show") { println($buf) }' | grep -o -m 1 "one of several functions named 'type_show'"
