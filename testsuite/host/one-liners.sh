#!/bin/bash
# timeout: 600
# One-liners, from the command line through a guest of its own.
# shellcheck disable=SC2016
stap --vm -e 'probe begin { println("hello") exit() }'
stap --vm -c 'cat /etc/passwd' -e 'probe kernel.function("vfs_read") { if (pid() == target())
  printf("%s %d %s\n", execname(), $count, kernel_string($file->f_path->dentry->d_name->name)) }' |
  grep -E '^cat [0-9]+ passwd$' | sed -E 's/[0-9]+/N/' | uniq
