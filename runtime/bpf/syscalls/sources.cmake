# The module's decoders of system calls are compiled as they are. Each header of the kernel that they name leads to stand_in.h.
set(syscall_headers ${CMAKE_CURRENT_BINARY_DIR}/syscall-headers)
foreach(header asm/syscall linux/bits linux/compat linux/fcntl linux/in linux/in6 linux/kernel linux/keyctl linux/mman
        linux/netlink linux/prctl linux/ptrace linux/signal linux/socket linux/string linux/types linux/un uapi/linux/futex)
  file(CONFIGURE OUTPUT ${syscall_headers}/${header}.h CONTENT "#include \"bpf/syscalls/stand_in.h\"\n")
endforeach()
foreach(name syscall syscall_memory syscall_names syscall_operations)
  list(APPEND sources linux/natives/${name}.c)
  set(flags_of_linux/natives/${name}.c -I${syscall_headers})
endforeach()
set(flags_of_bpf/probes/syscall.c -I${syscall_headers})
set(flags_of_bpf/probes/process.c -I${syscall_headers})
