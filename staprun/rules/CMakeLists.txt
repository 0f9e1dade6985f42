pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
set(rules ${PROJECT_SOURCE_DIR}/common/rules)

# The library finds stap as ../bin/stap, and the .pc files find the prefix from their own folder.
add_library(stap-rules SHARED ${rules}/rule.c recording.c)
target_include_directories(stap-rules PUBLIC ${rules}/include)
target_compile_definitions(stap-rules PRIVATE _GNU_SOURCE)
target_link_libraries(stap-rules PRIVATE PkgConfig::JANSSON)
set_target_properties(stap-rules PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION 0 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
install(TARGETS stap-rules DESTINATION lib)

foreach(package stap-rules stap-rules-lttng)
  configure_file(${package}.pc.in ${PROJECT_BINARY_DIR}/lib/pkgconfig/${package}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/lib/pkgconfig/${package}.pc DESTINATION lib/pkgconfig)
endforeach()
foreach(header stap-rules.h stap-rules-lttng/lttng/lttng.h)
  configure_file(${rules}/include/${header} ${PROJECT_BINARY_DIR}/include/${header} COPYONLY)
endforeach()
install(DIRECTORY ${rules}/include/ DESTINATION include)
