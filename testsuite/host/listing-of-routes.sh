# An alias with a second route lists the $variables of its first, which are the parameters in the kernel's headers.
for alias in tcp.sendmsg vfs.read; do
  stap -r 6.1 -L $alias | grep -o '[$][a-z]*' | xargs
done
