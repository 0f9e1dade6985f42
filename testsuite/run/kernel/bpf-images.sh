# A module must be loaded, and it and the kernel must be the builds that the script was translated for.
exits 1 staprun -c true "$MODULE" 2>&1 | grep -o 'module visitor is not loaded\|began'

insmod "$MODULES/visitor.ko"
echo other >notes
for notes in /sys/kernel/notes /sys/module/visitor/notes/.note.gnu.build-id; do
  mount --bind notes "$notes"
  exits 1 staprun -c true "$MODULE" 2>&1 | grep -o 'build ID mismatch\|module visitor is not the build\|began'
  umount "$notes"
done
staprun -c true "$MODULE"
# The kernel lets go of the module a little after the script has ended.
# shellcheck source=/dev/null
source "$TEST_DIR/data/background.sh"
eventually rmmod visitor 2>/dev/null
