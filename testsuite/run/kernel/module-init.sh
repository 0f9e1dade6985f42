# A module's init and exit code is probed each time it loads, also when init fails. Another build is refused.
# stderr: the loaded module greeter is not the build that the script was translated for
# shellcheck source=/dev/null
source "$TEST_DIR/data/background.sh"
insmod "$MODULES/greeter.ko" visits=1
start_script
rmmod greeter
exits 1 insmod "$MODULES/greeter.ko" visits=9 2>/dev/null
insmod "$MODULES/greeter.ko" visits=4
rmmod greeter
stop_script
cat output

# This copy differs only in its build ID.
cp "$MODULES/greeter.ko" other.ko
note=$(readelf -SW other.ko | sed -n 's/.*\.note\.gnu\.build-id *NOTE *[0-9a-f]* \([0-9a-f]*\).*/\1/p')
printf rebuilt | dd of=other.ko bs=1 seek=$((0x$note + 16)) conv=notrunc status=none
insmod other.ko
with_status staprun -c true "$MODULE"
rmmod greeter
