# The fields of a structure cost no generated code, and sites that show one type share its layout.
# shellcheck disable=SC2016
stap -r "$RELEASE" -p3 -e 'probe kernel.trace("sched_wakeup*") { println($p$$) } probe begin { println(task_current()$$) }' >script.c
echo "$(grep -c 'pid=%' script.c) layout, short: $(($(wc -l <script.c) < 300))"
