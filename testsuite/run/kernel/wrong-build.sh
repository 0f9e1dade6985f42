# A script that was translated for another build of the kernel, or of a module, does not start.
mkdir altered && cd altered || exit
name=$(basename "$MODULE")
id=$(grep -aoE '[0-9a-f]{40}' "$MODULE" | head -n 1)
sed "s/$id/${id//?/0}/g" "$MODULE" >"$name"
exits 1 staprun "./$name" 2>&1 | grep -o 'build ID mismatch\|began'

objcopy --strip-debug --add-symbol extra=.text:1,function,local "$MODULES/visitor.ko" visitor.ko
insmod visitor.ko
exits 1 staprun "$MODULE" 2>&1 | grep -o 'module visitor is not the build\|began'
rmmod visitor
staprun "$MODULE"
