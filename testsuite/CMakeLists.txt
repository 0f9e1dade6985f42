find_package(GTest REQUIRED)

# One program for each folder of unit/ that holds tests.
function(spile_unit_tests folder)
  file(GLOB sources CONFIGURE_DEPENDS unit/${folder}/*.cpp unit/${folder}/*.c)
  if(NOT sources)
    return()
  endif()
  add_executable(${folder}_tests ${sources})
  set_target_properties(${folder}_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-bin)
  # Tests are run once, so the time to compile them is what counts.
  target_compile_options(${folder}_tests PRIVATE -O0)
  target_compile_definitions(${folder}_tests PRIVATE SPILE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_include_directories(${folder}_tests PRIVATE ${PROJECT_SOURCE_DIR}/runtime)
  target_link_libraries(${folder}_tests PRIVATE ${ARGN} GTest::gmock GTest::gtest_main Threads::Threads)
  add_test(NAME unit.${folder} COMMAND ${folder}_tests)
endfunction()

get_directory_property(translator_libraries DIRECTORY ${PROJECT_SOURCE_DIR}/translator BUILDSYSTEM_TARGETS)
list(FILTER translator_libraries INCLUDE REGEX "^spile_")
spile_unit_tests(translator ${translator_libraries})
spile_unit_tests(staprun staprun_library)
spile_unit_tests(runtime spile_ir)
if(TARGET runtime_tests)
  file(GLOB_RECURSE core CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/runtime/core/*.c)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
  target_sources(runtime_tests PRIVATE ${core})
  target_compile_options(runtime_tests PRIVATE -g ${sanitizers} $<$<COMPILE_LANGUAGE:C>:-O1 -fno-strict-aliasing>)
  target_link_options(runtime_tests PRIVATE ${sanitizers})
endif()

# See doc/internals/ordering.md. The linker drops what would need more of a platform.
file(GLOB core_structures CONFIGURE_DEPENDS ordering/core/*.c ${PROJECT_SOURCE_DIR}/runtime/core/*.c)
add_executable(core-structures ${core_structures})
set_target_properties(core-structures PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-bin)
target_include_directories(core-structures PRIVATE ${PROJECT_SOURCE_DIR}/runtime)
target_compile_options(core-structures PRIVATE -O0 -g -UNDEBUG -fsanitize=thread -ffunction-sections -Wno-unused-parameter
  -include ${CMAKE_CURRENT_SOURCE_DIR}/ordering/core/orders.h)
set_source_files_properties(ordering/core/cpus.c PROPERTIES COMPILE_OPTIONS -fno-sanitize=thread)
target_link_options(core-structures PRIVATE -fsanitize=thread -Wl,--gc-sections)
add_test(NAME ordering.core COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/ordering/check-core $<TARGET_FILE:core-structures>)
add_test(NAME ordering.models COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/ordering/check-models)

# One level below the build tree's root, like bin/, so that it finds libexec/ in the same way.
add_executable(in-guest tools/in_guest.cpp)
set_target_properties(in-guest PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-bin)
target_link_libraries(in-guest PRIVATE spile_vm)
add_dependencies(in-guest guest-init guest-agent)

add_executable(record-rules tools/record_rules.c)
set_target_properties(record-rules PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-bin)
target_link_libraries(record-rules PRIVATE stap-rules)
add_dependencies(in-guest record-rules)

# The arguments after the name are for scripts/run-tests, in this folder.
function(spile_dejagnu_test name)
  add_test(NAME dejagnu.${name} COMMAND ${PROJECT_SOURCE_DIR}/scripts/run-tests -B ${PROJECT_BINARY_DIR} -r ${name} ${ARGN}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  # Each suite keeps all the cores busy by itself.
  set_tests_properties(dejagnu.${name} PROPERTIES RUN_SERIAL ON)
endfunction()

foreach(suite parse semantic build host)
  spile_dejagnu_test(${suite} ${suite})
endforeach()

# What follows is the slice that CI has time for. "scripts/test --matrix" runs every test in every place.
foreach(suite language kernel process tools tapsets stress)
  spile_dejagnu_test(run.${suite} -1 run/${suite})
endforeach()

spile_dejagnu_test(arm64 -a arm64 -k 6.12 run/process/arm64-exits.stp run/process/stacks-signed.stp)

# The whole language through the older verifier, and a test or two of each kind of probe.
spile_dejagnu_test(bpf.language -bb -k 6.1 run/language)
set(bpf_slice kernel/bpf-addresses kernel/bpf-many-returns kernel/bpf-refusals kernel/kernel-backtrace kernel/tracepoints
    kernel/bpf-module-with-dwarf kernel/bpf-module-without-dwarf
    process/chosen-in-bpf process/marker-semaphores process/returns-under-bpf process/stack-formats process/life-cycle)
list(TRANSFORM bpf_slice REPLACE ".+" "run/\\0.stp")
spile_dejagnu_test(bpf.probes -b -k 6.12 ${bpf_slice})
