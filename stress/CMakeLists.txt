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

# The same scenarios, with the checker's sampler in place of real threads. ci/sample-stress runs it.
if(TARGET fencepost_instrumented_main)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  fencepost_sources(harness sampled)
  add_executable(fencepost-stress-sampled ${sources} ${harness})
  fencepost_own_code(fencepost-stress-sampled 1)
  target_link_libraries(fencepost-stress-sampled PRIVATE fencepost::instrumented_main)
  target_link_options(fencepost-stress-sampled PRIVATE
    LINKER:--wrap=fopen,--wrap=setvbuf,--wrap=fseek,--wrap=fwrite,--wrap=fclose)
endif()
