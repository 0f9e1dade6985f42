find_package(zydis REQUIRED)
pkg_check_modules(SECCOMP REQUIRED IMPORTED_TARGET libseccomp)
find_program(ANTLR_TOOL antlr4 REQUIRED)
find_path(ANTLR_INCLUDE_DIR antlr4-runtime.h PATH_SUFFIXES antlr4-runtime REQUIRED)
# The archive saves the start-up cost of relocating the shared library.
find_library(ANTLR_LIBRARY NAMES libantlr4-runtime.a antlr4-runtime REQUIRED)

set(generated ${CMAKE_CURRENT_BINARY_DIR}/grammar)
# One header of ANTLR 4.9 is not valid for clang, which lint and the fuzzers use. Build against a corrected copy.
file(COPY ${ANTLR_INCLUDE_DIR}/ DESTINATION ${generated} PATTERN Vocabulary.h EXCLUDE)
file(READ ${ANTLR_INCLUDE_DIR}/Vocabulary.h vocabulary)
string(REPLACE "Vocabulary() = default;" "Vocabulary() : _literalNames(), _symbolicNames(), _displayNames() {}"
       vocabulary "${vocabulary}")
file(CONFIGURE OUTPUT ${generated}/Vocabulary.h CONTENT "@vocabulary@" @ONLY)
add_custom_command(
  OUTPUT ${generated}/StapLexer.cpp ${generated}/StapLexer.h ${generated}/StapParser.cpp ${generated}/StapParser.h
  COMMAND ${ANTLR_TOOL} -Dlanguage=Cpp -Werror -no-listener -package spile::grammar -o ${generated}
          StapLexer.g4 StapParser.g4
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/syntax
  DEPENDS syntax/StapLexer.g4 syntax/StapParser.g4
  COMMENT "Generating the lexer and parser"
  VERBATIM)
add_library(spile_grammar STATIC ${generated}/StapLexer.cpp ${generated}/StapParser.cpp)
target_include_directories(spile_grammar SYSTEM PUBLIC ${generated})
target_compile_options(spile_grammar PUBLIC -fno-char8_t PRIVATE -w -O1)
target_link_libraries(spile_grammar PUBLIC ${ANTLR_LIBRARY})

spile_library(language spile_base)
spile_library(syntax spile_language)
target_link_libraries(spile_syntax PRIVATE spile_grammar)
spile_library(ir spile_language)
spile_library(target spile_elf Zydis::Zydis PkgConfig::LIBBPF)
spile_library(debuginfo spile_target spile_ir PkgConfig::LIBBPF)
spile_library(probes spile_debuginfo)
spile_library(library spile_syntax)
spile_library(sema spile_library spile_probes)
spile_library(plan spile_ir)
spile_library(emit spile_plan)
spile_library(bpf spile_emit spile_portable)
spile_library(build spile_target)

spile_library(vm spile_target spile_guest PkgConfig::SECCOMP)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${SPILE_LIBEXEC_DIR})
foreach(script fetch-kernel build-guest-programs)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/scripts/${script} ${PROJECT_BINARY_DIR}/${SPILE_LIBEXEC_DIR}/${script} SYMBOLIC)
  install(PROGRAMS ${PROJECT_SOURCE_DIR}/scripts/${script} DESTINATION ${SPILE_LIBEXEC_DIR})
endforeach()

spile_library(driver spile_sema spile_bpf spile_build spile_vm)
target_link_libraries(spile_driver PRIVATE rule_objects Boost::program_options)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
spile_library(server spile_driver PkgConfig::JANSSON)
add_executable(stap driver/main.cpp)
target_link_libraries(stap PRIVATE spile_server)
install(TARGETS stap DESTINATION bin)

file(GLOB_RECURSE tapsets CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tapset/*)
set(reference ${PROJECT_BINARY_DIR}/tapset-reference.md)
add_custom_command(
  OUTPUT ${reference}
  COMMAND ${CMAKE_COMMAND} -E env --unset=SYSTEMTAP_TAPSET SYSTEMTAP_DIR=${CMAKE_CURRENT_BINARY_DIR}
          ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:stap> --disable-cache --dump-reference > ${reference}
  DEPENDS stap ${tapsets}
  COMMENT "Generating the tapset reference"
  VERBATIM)
add_custom_target(reference ALL DEPENDS ${reference})
install(FILES ${reference} DESTINATION share/doc/spile)
