# The target's set holds the descendants that it had before the script started.
mkfifo told release
bash -c '(bash -c "echo \$\$ >told; read -r _ <release"; true); true' &
read -r grandchild <told
staprun -x $! "$MODULE" grandchild="$grandchild" stranger=$$
echo >release
wait
