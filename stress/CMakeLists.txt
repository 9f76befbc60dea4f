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

# The same scenarios as a runtime would build them. Only the argument parser keeps its exceptions.
set(scenarios ${sources})
list(FILTER scenarios EXCLUDE REGEX "/main\\.cpp$")
if(NOT FENCEPOST_SANITIZE)
  add_library(fencepost_bare_scenarios OBJECT ${scenarios})
  fencepost_own_code(fencepost_bare_scenarios 1)
  target_compile_options(fencepost_bare_scenarios PRIVATE -fno-exceptions -fno-rtti)
  target_link_libraries(fencepost_bare_scenarios PRIVATE fencepost::primitives)
  set_target_properties(fencepost_bare_scenarios PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  add_executable(fencepost-stress-bare main.cpp $<TARGET_OBJECTS:fencepost_bare_scenarios>)
  fencepost_own_code(fencepost-stress-bare 2)
  set_target_properties(fencepost-stress-bare PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  target_link_libraries(fencepost-stress-bare PRIVATE fencepost::primitives CLI11::CLI11)
  add_test(NAME stress.without_exceptions COMMAND fencepost-stress-bare --seconds 3)
  set_tests_properties(stress.without_exceptions PROPERTIES LABELS stress)
endif()

# The same scenarios, with the checker's sampler in place of real threads. ci/sample-stress runs it.
if(TARGET fencepost_instrumented_main)
  fencepost_sources(harness sampled)
  add_executable(fencepost-stress-sampled ${scenarios} ${harness})
  fencepost_own_code(fencepost-stress-sampled 1)
  target_link_libraries(fencepost-stress-sampled PRIVATE fencepost::instrumented_main)
  target_link_options(fencepost-stress-sampled PRIVATE
    LINKER:--wrap=fopen,--wrap=setvbuf,--wrap=fseek,--wrap=fwrite,--wrap=fclose)
endif()
