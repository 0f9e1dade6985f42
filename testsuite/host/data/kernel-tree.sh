# shellcheck shell=bash
# Makes a kernel's build tree that claims to have less than the default guest's does.

# copy_headers FOLDER
copy_headers() {
  local headers entry
  headers=$(realpath "$("$IN_GUEST" "$RELEASE" | tail -n 1)")
  mkdir "$1"
  for entry in "$headers"/* "$headers"/.kernelvariables; do ln -s "$entry" "$1/"; done
  cp --remove-destination "$headers"/{.config,Module.symvers,Makefile} "$1/"
  sed -i "/^KBUILD_OUTPUT/d" "$1/Makefile"
}

# without_options FOLDER OPTION...
without_options() {
  local option
  for option in "${@:2}"; do sed -i "/^$option=/d" "$1/.config"; done
}

# without_exports FOLDER REGEX...
without_exports() {
  local symbol
  for symbol in "${@:2}"; do sed -i -E "/\t$symbol\tvmlinux/d" "$1/Module.symvers"; done
}
