# It goes into other people's programs, so it needs the C library alone and shows only the functions that it wraps.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(spile-sampler SHARED ${sources} ../images/call_frames.cpp)
target_include_directories(spile-sampler PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/runtime)
target_compile_options(spile-sampler PRIVATE -fno-exceptions -fno-rtti -fno-threadsafe-statics -ftls-model=initial-exec
                                             -fvisibility=hidden -fvisibility-inlines-hidden)
# Binding at load keeps the dynamic linker out of the signal handler.
target_link_options(spile-sampler PRIVATE -static-libgcc -Wl,--as-needed,--build-id,-z,defs,-z,now,-z,nodelete)
set_target_properties(spile-sampler PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${SPILE_LIBEXEC_DIR})
install(TARGETS spile-sampler DESTINATION ${SPILE_LIBEXEC_DIR})
