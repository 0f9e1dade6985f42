#!/bin/bash
# A kernel that a module would hang or crash is refused before anything is built.
headers=$("$IN_GUEST" "$RELEASE" | tail -n 1)
mkdir -p tree/include/generated
cp "$headers/include/generated/utsrelease.h" tree/include/generated/
: >tree/Makefile
for option in CONFIG_PREEMPT_RT CONFIG_CFI_CLANG; do
  { grep -vw "$option" "$KERNEL_CONFIG" && echo "$option=y"; } >tree/.config
  exits 1 stap -r ./tree -p4 -e 'probe begin { exit() }' 2>&1 | sed -n "s/$RELEASE/RELEASE/; 1p"
done
