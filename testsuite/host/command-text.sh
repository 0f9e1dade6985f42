# shellcheck disable=SC2016 # The shell of -c expands these.
# The text of -c means what it does to sh, and system() runs no command that was cut.
# stderr: the command for system\(\) may have been cut
# stderr: 1 string was cut short
stap --runtime=user -p4 -m idle -e 'probe begin { } probe never { println(1) }' -w >/dev/null
export PLANET='two  words'
for text in 'echo $((1<<4))' 'echo "[$1]"' 'echo a # comment' 'echo "$PLANET" ${UNSET:-none}' 'A=1 printenv A' $'echo a\necho b'; do
  [[ $(staprun -c "$text" ./idle) == "$(sh -c "$text")" ]] && echo same
done
long="echo $(printf %0600d 0) | wc -c"
stap --runtime=user -e 'probe oneshot { system(@1) }' "$long"
with_status stap --runtime=user -DMAXSTRINGLEN=512 -e 'probe oneshot { system(@1) }' "$long"
