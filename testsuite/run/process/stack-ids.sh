# The C library's frame between its start and main() has a name only where there is a debug file.
staprun -c "sh -c '$FIXTURES/nested-calls 20; $FIXTURES/nested-calls 30'" "$MODULE" |
  sed -E 's/(__libc_start_main);[^;]*;main/\1;main/; s/\x00/NUL /'
