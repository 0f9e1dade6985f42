cmake_minimum_required(VERSION 3.22)
project(Spile VERSION 0.1.0 LANGUAGES C CXX)

option(SPILE_TRANSLATOR "Build stap too, and not only staprun" ON)
option(SPILE_TESTS "Build the test suite" OFF)
option(SPILE_WERROR "Treat compiler warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_FLAGS_RELEASE "-O2")
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_C_COMPILER_LAUNCHER ${CCACHE})
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()

# Designated initialisers leave fields at their defaults on purpose.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)
# As on x86-64, where the tests run.
add_compile_options($<$<NOT:$<STREQUAL:${CMAKE_SYSTEM_PROCESSOR},x86_64>>:-fsigned-char>)
if(SPILE_WERROR)
  add_compile_options(-Werror)
endif()

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(Boost CONFIG REQUIRED COMPONENTS program_options)

# One static library a folder. The links between them are the only dependencies allowed.
function(spile_library name)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cpp ${name}/arch/*.cpp)
  list(FILTER sources EXCLUDE REGEX "main\\.cpp$")
  add_library(spile_${name} STATIC ${sources})
  target_include_directories(spile_${name} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/runtime)
  target_link_libraries(spile_${name} PUBLIC ${ARGN})
endfunction()

# The build tree has the shape of an installation, so its programs find their files in the same way.
set(SPILE_DATA_DIR share/spile)
set(SPILE_LIBEXEC_DIR libexec/spile)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
install(DIRECTORY doc/ DESTINATION share/doc/spile)
install(FILES README.md CHANGELOG.md LICENSE DESTINATION share/doc/spile)

add_subdirectory(common)
add_subdirectory(staprun)
if(NOT SPILE_TRANSLATOR)
  return()
endif()

file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${SPILE_DATA_DIR})
foreach(folder runtime tapset)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${PROJECT_BINARY_DIR}/${SPILE_DATA_DIR}/${folder} SYMBOLIC)
  install(DIRECTORY ${folder} DESTINATION ${SPILE_DATA_DIR} PATTERN ".clang-*" EXCLUDE)
endforeach()
# From these, build-guest-programs makes staprun for a guest of another architecture.
file(CREATE_LINK ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR}/${SPILE_DATA_DIR}/source SYMBOLIC)
install(DIRECTORY common staprun DESTINATION ${SPILE_DATA_DIR}/source PATTERN ".clang-*" EXCLUDE)
install(FILES CMakeLists.txt DESTINATION ${SPILE_DATA_DIR}/source)
add_subdirectory(translator)
add_subdirectory(staprun/rules)
add_subdirectory(packaging)
if(SPILE_TESTS)
  enable_testing()
  add_subdirectory(testsuite)
endif()
