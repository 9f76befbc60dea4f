find_package(CLI11 CONFIG REQUIRED)

fencepost_sources(sources ${CMAKE_CURRENT_SOURCE_DIR})
add_executable(fencepost-collector ${sources})
fencepost_own_code(fencepost-collector 2)
target_link_libraries(fencepost-collector PRIVATE fencepost::primitives CLI11::CLI11)
fencepost_give_version(main.cpp)
install(TARGETS fencepost-collector)

# The files are short and share their headers, so one translation unit is much the quickest. The
# argument parser runs once, and stays out of it.
set_target_properties(fencepost-collector PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)

add_test(NAME collector.runs COMMAND fencepost-collector --seconds 3)
add_test(NAME collector.runs_crowded
         COMMAND fencepost-collector --seconds 2 --threads 9 --heap-mb 6 --record crowded.jfr)
set(tests collector.runs collector.runs_crowded)

function(add_collector_script name)
  add_test(NAME collector.${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/tests/${name}.sh
           $<TARGET_FILE:fencepost-collector> ${ARGN})
  set(tests ${tests} collector.${name} PARENT_SCOPE)
endfunction()

if(NOT FENCEPOST_SANITIZE)
  add_collector_script(usage)
  add_collector_script(check_can_fail)
  add_collector_script(recording)
  add_collector_script(failed_recording)
  add_collector_script(inspection $<TARGET_FILE:fencepost-inspect>)
endif()
set_tests_properties(${tests} PROPERTIES LABELS stress)
