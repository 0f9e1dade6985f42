file(GLOB sources CONFIGURE_DEPENDS options.cpp bpf/*.cpp bpf/probes/*.cpp collector/*.cpp command/*.cpp images/*.cpp load/*.cpp metrics/*.cpp
     output/*.cpp session/*.cpp)
add_library(staprun_library STATIC ${sources} sampler/loadable.cpp sampler/options.cpp sampler/process.cpp)
find_path(PROTOZERO_HEADERS protozero/pbf_builder.hpp REQUIRED)
target_include_directories(staprun_library PUBLIC ${PROJECT_SOURCE_DIR} PRIVATE ${PROTOZERO_HEADERS})
target_link_libraries(staprun_library PUBLIC spile_portable PRIVATE PkgConfig::LIBBPF Boost::program_options Threads::Threads)

add_executable(staprun main.cpp)
target_link_libraries(staprun PRIVATE staprun_library)
install(TARGETS staprun DESTINATION bin)

add_executable(stap-merge merge/main.cpp)
target_link_libraries(stap-merge PRIVATE spile_base Boost::program_options)
install(TARGETS stap-merge DESTINATION bin)

add_executable(guest-init guest/init.cpp)
target_include_directories(guest-init PRIVATE ${PROJECT_SOURCE_DIR}/common)
target_link_options(guest-init PRIVATE -static -s)
add_executable(guest-agent guest/agent.cpp)
target_link_libraries(guest-agent PRIVATE spile_guest)
set_target_properties(guest-init guest-agent PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${SPILE_LIBEXEC_DIR})
install(TARGETS guest-init guest-agent DESTINATION ${SPILE_LIBEXEC_DIR})

add_subdirectory(sampler)
