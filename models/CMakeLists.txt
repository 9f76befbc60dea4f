# Each file registers its own models, and checker_main supplies the command line.
fencepost_sources(sources ${CMAKE_CURRENT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/known_bugs)
add_executable(fencepost ${sources})
fencepost_own_code(fencepost 1)
target_link_libraries(fencepost PRIVATE fencepost::checker_main)
install(TARGETS fencepost)

if(NOT FENCEPOST_BUILD_TESTS)
  return()
endif()

set(check_all_but ${CMAKE_CURRENT_SOURCE_DIR}/check_all_but.sh)
set(slow_models
  allocator.grace_period_prevents_aba
  allocator.two_threads_churn
  epoch.two_readers_and_two_writers
  live_map.three_markers_elect_one
  stealing.parallel_mark_reaches_everything
  stealing.three_workers_withdraw)
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  # It compiles models at -O0, which makes an execution about ten times as slow.
  list(APPEND slow_models
    allocator.release_outwaits_a_slow_pop
    bitmap.eight_markers_trace_each_object_once
    bitmap.four_markers_trace_each_object_once
    completed.three_mutators_and_two_consumers
    epoch.slot_passes_between_threads
    forwarding.two_mutators_and_the_owner
    pacer.conserves_budget_across_a_setup
    pacer.eight_threads_conserve_budget
    queue.four_workers_merge
    queue.seven_threads_merge
    queue.seven_workers_claim
    queue.whole_cycle
    stack.seven_threads_conserve_nodes)
  add_test(NAME models COMMAND ${check_all_but} $<TARGET_FILE:fencepost> ${slow_models})
else()
  add_test(NAME models COMMAND fencepost check)
endif()
set_tests_properties(models PROPERTIES LABELS models)

# The same models on the production side of the seam, where every plain field is checked too.
if(TARGET fencepost_instrumented_main)
  fencepost_sources(sources ${CMAKE_CURRENT_SOURCE_DIR})
  add_executable(fencepost-instrumented ${sources})
  fencepost_own_code(fencepost-instrumented 1)
  target_link_libraries(fencepost-instrumented PRIVATE fencepost::instrumented_main)
  add_test(NAME models.instrumented
           COMMAND ${check_all_but} $<TARGET_FILE:fencepost-instrumented> ${slow_models})
  set_tests_properties(models.instrumented PROPERTIES LABELS models)
endif()

add_test(NAME known_bugs
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/known_bugs/verdicts.sh $<TARGET_FILE:fencepost>)
add_test(NAME known_bugs.counterexamples
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/known_bugs/counterexamples.sh $<TARGET_FILE:fencepost>)
set_tests_properties(known_bugs known_bugs.counterexamples PROPERTIES LABELS models)
