# timeout: 1800
# A module that is built apart from its kernel carries its own base for its BTF. Only Debian 13's pahole writes that.
release=$("$IN_GUEST" 6.12 | sed -n 1p)
cp "${MODULES%/*}/$release/specimen.ko" .
objcopy --dump-section .BTF=kernel.btf "$(stap -r "$release" --dump-kernel | sed -n 's/^debug\t//p')" /dev/null
"$SOURCE_DIR/scripts/in-debian" trixie sh -c 'apt-get install -y -qq --no-install-recommends pahole &&
  LLVM_OBJCOPY=objcopy pahole -J --btf_features=default,distilled_base --btf_base kernel.btf specimen.ko' >/dev/null
strip --strip-debug specimen.ko
readelf -SW specimen.ko | grep -oE '[.](BTF[.a-z]*|debug_info)' | sort

# shellcheck disable=SC2016
stap --vm="$release" -c 'insmod specimen.ko; echo 3 >/sys/module/specimen/parameters/examine' -e '
  probe module(@1).function("specimen_weigh") { printdln(" ", $tiny, $small, $sample->tag->column) }
  probe module(@1).function("specimen_link") { println($link->next != 1, " ", @defined($link->prev)) }' "$PWD/specimen.ko"
