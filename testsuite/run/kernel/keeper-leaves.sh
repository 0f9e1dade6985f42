# needs: trampoline
# With no call pending, nothing stays loaded. Earlier tests' calls may still hold the keeper.
count_keepers() { find /sys/module -maxdepth 1 -name 'spile_returns_*' | wc -l; }
before=$(count_keepers)
staprun -c "sh -c 'cat /sys/module/spile_returns_1/initstate'" "$MODULE"
(($(count_keepers) <= before)) && echo "no more modules than before"
