# module: visitor
# stderr: no source lines for module specimen: .* -d specimen
insmod "$MODULES/specimen.ko"
staprun -c "sh -c 'echo 1 >/sys/module/visitor/parameters/visit; echo 1 >/sys/module/specimen/parameters/examine'" "$MODULE" |
  sed -E 's/0xffff(ffff[8-e]|[8-e][0-9a-f]{4})[0-9a-f]{7}/ADDRESS/g; s/\+0x[0-9a-f/x]+//; s|[^ ]*/||; s/:[0-9]+$/:N/'
rmmod specimen
