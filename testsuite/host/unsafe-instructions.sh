# A probe is refused by name where the kernel would run the instruction wrongly, or where no call has been made.
add_function() {
  echo ".globl $1; .type $1, @function; $1: .cfi_startproc; $2; ret; .cfi_endproc; .size $1, . - $1" >>code.s
}
add_function bad_exchange 'xchg %r8, %rax'
add_function bad_short_exchange 'xchg %r8w, %ax'
add_function bad_flags 'pushf; popf'
add_function bad_system_call 'syscall'
add_function bad_store 'vmovdqa %ymm0, (%rdi)'
add_function bad_thread_local_store 'vmovdqa %ymm0, %fs:0'
add_function bad_broadcast 'vpbroadcastb %esi, %ymm16'
add_function bad_or 'vpor %ymm8, %ymm9, %ymm10'
add_function good_exchange 'xchg %r9, %rax'
add_function good_pause 'pause'
add_function good_load 'vmovdqa (%rdi), %ymm0'
add_function good_old_store 'movdqa %xmm0, (%rdi)'
add_function outermost '.cfi_undefined rip'
add_function under_more '.cfi_adjust_cfa_offset 16'
gcc -shared -nostdlib -z noexecstack code.s -o code.so

stap -r "$RELEASE" -w -l 'process("./code.so").function("[bg]*_*")' | sed 's/.*function//'
for point in '"bad_exchange")' '"bad_store").return' '"outermost").return' '"under_more").return'; do
  if stap -r "$RELEASE" -p2 -e "probe process(\"./code.so\").function($point {}" 2>errors; then echo "accepted"; fi
  sed -n "s|$PWD/||; s/^semantic error: //p" errors
done
