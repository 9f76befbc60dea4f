find_package(CLI11 CONFIG REQUIRED)

# Each file of scenarios registers its own.
fencepost_sources(sources ${CMAKE_CURRENT_SOURCE_DIR})
add_executable(fencepost-stress ${sources})
fencepost_own_code(fencepost-stress 2)
# The argument parser is most of this program's compile time, and runs once.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)
target_link_libraries(fencepost-stress PRIVATE fencepost::primitives CLI11::CLI11)
fencepost_give_version(main.cpp)
install(TARGETS fencepost-stress)

add_test(NAME stress.scenarios COMMAND fencepost-stress --seconds 5)
set_tests_properties(stress.scenarios PROPERTIES LABELS stress)
