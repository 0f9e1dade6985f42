# Under BPF a script needs no cache, no headers, no debug package and no compiler.
# may-warn: probe hits were skipped because they interrupted a handler
gcc -O2 -o program "$TEST_DIR/data/story/program.c"
mkdir tools
ln -s "$(command -v qemu-system-x86_64)" "$(command -v sh)" tools/
for series in 6.1 6.12; do
  stap -r $series --dump-kernel >files
  release=$(sed -n 's/^release\t//p' files)
  folder=$PWD/data/spile/kernels/$release
  mkdir -p "$folder"/{boot,lib/modules}
  ln -s "$(sed -n 's/^image\t//p' files)" "$folder/boot/vmlinuz-$release"
  ln -s "$(sed -n 's/^config\t//p' files)" "$folder/boot/config-$release"
  cp -as "$(sed -n 's/^modules\t//p' files)" "$folder/lib/modules/$release"
  rm -f "$folder/lib/modules/$release"/{build,source}
  env PATH="$PWD/tools" XDG_DATA_HOME="$PWD/data" SYSTEMTAP_DIR="$PWD/cache-$series" "$(command -v stap)" \
    --runtime=bpf --vm=$series -c ./program "$TEST_DIR/data/story/story.stp"
done
# There a module is refused, with this way out.
XDG_DATA_HOME=$PWD/data exits 1 stap --vm=6.12 -e 'probe oneshot {}' 2>&1 | grep -o 'or use --runtime=bpf'
