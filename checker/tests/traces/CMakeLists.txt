# What counterexamples show. Each model says that in the comments above it, which shows.sh compares.
enable_language(C)

function(fencepost_traces_test build library)
  add_executable(traces_${build} ${ARGN})
  fencepost_own_code(traces_${build} 1)
  target_link_libraries(traces_${build} PRIVATE fencepost::${library})
  list(TRANSFORM ARGN PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
  add_test(NAME checker.traces.${build}
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/shows.sh $<TARGET_FILE:traces_${build}> ${ARGN})
  set_tests_properties(checker.traces.${build} PROPERTIES LABELS checker)
endfunction()

fencepost_traces_test(cells checker_main names.cpp)
fencepost_cells_only(traces_cells)
if(NOT TARGET fencepost_instrumented_main)
  return()
endif()
fencepost_traces_test(seam checker_main names.cpp steps.cpp)
fencepost_traces_test(unmodified instrumented_main names.cpp steps.cpp unmodified.cpp unmodified.c)
set(builds unmodified)
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang") # on the seam, it hides that a result is unused
  list(APPEND builds seam)
endif()
foreach(build IN LISTS builds)
  add_test(NAME checker.traces.${build}.sites
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/sites.sh $<TARGET_FILE:traces_${build}>)
  set_tests_properties(checker.traces.${build}.sites PROPERTIES LABELS checker)
endforeach()
