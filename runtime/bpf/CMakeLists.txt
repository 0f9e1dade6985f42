# The runtime for --runtime=bpf. It is compiled for RISC-V only as a way to get portable code: see doc/internals/bpf.md.
find_program(CLANG NAMES clang clang-19 clang-14)
if(NOT CLANG)
  message(WARNING "There is no clang, so this Spile will refuse --runtime=bpf")
  return()
endif()

set(runtime ${PROJECT_SOURCE_DIR}/runtime)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${runtime} ${runtime}/bpf/*.c ${runtime}/core/*.c)
list(REMOVE_ITEM sources core/locks.c)
list(APPEND sources stacks/natives.c stacks/source_frames.c stacks/tables.c stacks/text.c stacks/values.c
     linux/natives/kernel_names.c linux/natives/stack_of_text.c linux/natives/user_stack_printing.c)
# These of the module's files need only what stand_ins has of the kernel's headers.
list(APPEND sources linux/natives/cgroup.c linux/natives/kernel_constants.c linux/natives/registers.c)
set(flags --target=riscv64-none-elf -march=rv64ima -mabi=lp64 -mcmodel=medlow -mno-relax -msmall-data-limit=0 -std=gnu11 -O2
    -ffreestanding -fno-pic -fno-jump-tables -fno-strict-aliasing -fsigned-char -fno-unroll-loops -ffunction-sections
    -fdata-sections -Wall -Wextra -Wno-unused-parameter -Wno-missing-field-initializers $<$<BOOL:${SPILE_WERROR}>:-Werror>
    -I${runtime} -I${runtime}/bpf/stand_ins)
# Most registers end up in memory, so a constant is cheaper where it is used than before a loop.
list(APPEND flags -mllvm -disable-machine-licm)

include(syscalls/sources.cmake)

set(folder ${PROJECT_BINARY_DIR}/${SPILE_DATA_DIR}/bpf)
file(MAKE_DIRECTORY ${folder})
set(products)
foreach(architecture x86_64 arm64)
  set(objects)
  foreach(source ${sources})
    string(REGEX REPLACE "\\.c$" "" name ${source})
    string(REPLACE "/" "-" name ${name})
    set(stem ${CMAKE_CURRENT_BINARY_DIR}/${architecture}-${name})
    add_custom_command(
      OUTPUT ${stem}.o
      COMMAND ${CMAKE_C_COMPILER_LAUNCHER} ${CLANG} ${flags_of_${source}} ${flags} -DSTP_BPF_TARGET=${architecture}
              -MD -MF ${stem}.d -c ${runtime}/${source} -o ${stem}.o
      DEPENDS ${runtime}/${source}
      DEPFILE ${stem}.d
      COMMENT "Building ${source} for BPF on ${architecture}"
      COMMAND_EXPAND_LISTS VERBATIM)
    list(APPEND objects ${stem}.o)
  endforeach()
  # Opening them one by one would slow each start.
  set(product ${folder}/${architecture}.objects)
  add_custom_command(
    OUTPUT ${product}
    COMMAND ${CMAKE_COMMAND} -E cat ${objects} > ${product}
    DEPENDS ${objects}
    COMMENT "Gathering the runtime for BPF on ${architecture}"
    VERBATIM)
  install(FILES ${product} DESTINATION ${SPILE_DATA_DIR}/bpf)
  list(APPEND products ${product})
endforeach()
add_custom_target(bpf-runtime ALL DEPENDS ${products})
add_dependencies(stap bpf-runtime)
