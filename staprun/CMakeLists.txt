file(GLOB sources CONFIGURE_DEPENDS options.cpp collector/*.cpp command/*.cpp images/*.cpp load/*.cpp metrics/*.cpp
     output/*.cpp session/*.cpp)
add_library(staprun_library STATIC ${sources} sampler/loadable.cpp sampler/options.cpp sampler/process.cpp)
find_path(PROTOZERO_HEADERS protozero/pbf_builder.hpp REQUIRED)
target_include_directories(staprun_library PUBLIC ${PROJECT_SOURCE_DIR} PRIVATE ${PROTOZERO_HEADERS})
target_link_libraries(staprun_library PUBLIC spile_elf PRIVATE Boost::program_options Threads::Threads)

add_executable(staprun main.cpp)
target_link_libraries(staprun PRIVATE staprun_library)
install(TARGETS staprun DESTINATION bin)

add_executable(stap-merge merge/main.cpp)
target_link_libraries(stap-merge PRIVATE spile_base Boost::program_options)
install(TARGETS stap-merge DESTINATION bin)

add_subdirectory(sampler)
