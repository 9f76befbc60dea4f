# Each file registers its own models, and checker_main supplies the command line.
fencepost_sources(sources ${CMAKE_CURRENT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/known_bugs)
add_executable(fencepost ${sources})
fencepost_own_code(fencepost 1)
target_link_libraries(fencepost PRIVATE fencepost::checker_main)
install(TARGETS fencepost)

if(NOT FENCEPOST_BUILD_TESTS)
  return()
endif()

add_test(NAME models COMMAND fencepost check)
set_tests_properties(models PROPERTIES LABELS models)

# The same models on the production side of the seam, where every plain field is checked too.
if(TARGET fencepost_instrumented_main)
  fencepost_sources(sources ${CMAKE_CURRENT_SOURCE_DIR})
  add_executable(fencepost-instrumented ${sources})
  fencepost_own_code(fencepost-instrumented 1)
  target_link_libraries(fencepost-instrumented PRIVATE fencepost::instrumented_main)
  add_test(NAME models.instrumented
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/instrumented.sh $<TARGET_FILE:fencepost-instrumented>)
  set_tests_properties(models.instrumented PROPERTIES LABELS models)
endif()

add_test(NAME known_bugs
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/known_bugs/verdicts.sh $<TARGET_FILE:fencepost>)
add_test(NAME known_bugs.counterexamples
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/known_bugs/counterexamples.sh $<TARGET_FILE:fencepost>)
set_tests_properties(known_bugs known_bugs.counterexamples PROPERTIES LABELS models)
