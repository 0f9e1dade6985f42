# shellcheck shell=bash
# The kernel moves at each boot, so a test learns its addresses in the guest.

address_of() {
  grep -m 1 " $1\$" /proc/kallsyms | cut -d' ' -f1
}

# Writes the test's module with the function's address in place of 0xffffffff11223344.
place_address() {
  ADDRESS=$(address_of "$1") perl -0777 -pe 's/\x44\x33\x22\x11\xff{4}/pack("Q<", hex $ENV{ADDRESS})/ge' "$MODULE"
}
