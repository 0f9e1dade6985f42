# What a tab does at a real bash prompt. The program is $FIXTURES/obedient.
cp "$FIXTURES/obedient" app
touch tracer.stp
/usr/bin/python3 "$TEST_DIR/data/type-at-bash.py" "$SOURCE_DIR/packaging/completion.bash" \
  "stap --flameg" "staprun --symb" "stap-prep --no" "stap --runtime=u" "stap --runtime u" "stap --example opens" \
  "stap --doc ubackt" "stap -v trac" "stap --vm trac" "stap -l syscall.openat2.r" "stap -L 'kernel.fu" \
  "stap -r $RELEASE -l 'kernel.function(\"vfs_readl" "stap --vm -l 'kernel.trace(\"sched_swi" \
  "stap --vm=$RELEASE -l 'kernel.trace(\"sched:sched_swi" "stap -l 'kernel.function(\"vfs_read\").retu" \
  "stap -l 'process(\"./ap" "stap -l 'process(\"./app\").function(\"desc" "stap -e 'probe timer.prof" \
  "stap -e 'global n probe begin { n++ } probe end, scheduler.ctxs" "stap -e 'probe begin { timer.prof" |
  sed "s/$RELEASE/RELEASE/"
