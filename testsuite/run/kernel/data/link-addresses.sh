#!/bin/bash
# Prints, as binutils reads them, the address of the kernel's read_zero and of specimen_count's call to specimen_note.
headers=$("$IN_GUEST" "$RELEASE" | tail -n 1)
root=${headers%/lib/modules/*}
nm "${root%/usr/src/*}/usr/lib/debug/boot/vmlinux-$RELEASE" | awk '$3 == "read_zero" { print "0x" $1 }'
line=$(grep -n 'specimen_note(total)' "$SOURCE_DIR/testsuite/fixtures/modules/specimen.c" | cut -d: -f1)
readelf --debug-dump=decodedline "$MODULES/specimen.ko" | awk -v line="$line" '$1 == "specimen.c" && $2 == line && $NF == "x" { print $3; exit }'
