find_package(GTest CONFIG REQUIRED)

# These tests look inside the engines, and their models write to the tests' own variables, which a
# search of all memory would undo.
function(fencepost_cells_only)
  set_target_properties(${ARGN} PROPERTIES FENCEPOST_CELLS_ONLY ON)
endfunction()

# fencepost_checker_test(NAME): the tests in the directory NAME, as one program and one CTest test.
function(fencepost_checker_test name)
  fencepost_sources(sources ${name})
  add_executable(${name}_tests ${sources})
  fencepost_own_code(${name}_tests 0)
  fencepost_cells_only(${name}_tests)
  target_include_directories(${name}_tests PRIVATE ../src)
  target_link_libraries(${name}_tests PRIVATE fencepost::checker GTest::gmock GTest::gtest_main)
  add_test(NAME checker.${name} COMMAND ${name}_tests --gtest_brief=1)
  set_tests_properties(checker.${name} PROPERTIES LABELS checker)
endfunction()

fencepost_checker_test(rc11)
fencepost_checker_test(relacy)

fencepost_checker_test(litmus)
find_package(nlohmann_json CONFIG REQUIRED)
target_link_libraries(litmus_tests PRIVATE
  fencepost_litmus fencepost_litmus_syntax nlohmann_json::nlohmann_json)
target_compile_definitions(litmus_tests PRIVATE
  FENCEPOST_CLASSIC_LITMUS="${CMAKE_CURRENT_SOURCE_DIR}/litmus/classic"
  FENCEPOST_CYCLES_LITMUS="${CMAKE_CURRENT_SOURCE_DIR}/litmus/cycles")

find_package(rapidcheck CONFIG REQUIRED)
fencepost_sources(sources oracle/generation)
add_library(oracle_generator STATIC ${sources})
fencepost_own_code(oracle_generator 0)
target_include_directories(oracle_generator PUBLIC ../include)
target_link_libraries(oracle_generator PUBLIC fencepost::primitives rapidcheck)
fencepost_checker_test(oracle)
target_link_libraries(oracle_tests PRIVATE oracle_generator)
fencepost_sources(sources oracle/cycles)
target_sources(oracle_tests PRIVATE ${sources})
set_source_files_properties(oracle/axioms.cpp oracle/enumerator.cpp oracle/thread_state.cpp
  oracle/cycles/candidates.cpp oracle/cycles/held_back.cpp oracle/cycles/run.cpp
  PROPERTIES COMPILE_OPTIONS -O2)

fencepost_checker_test(scenario)
target_link_libraries(scenario_tests PRIVATE rapidcheck)
target_compile_definitions(scenario_tests PRIVATE
  FENCEPOST_PASTED_MODEL="${CMAKE_CURRENT_SOURCE_DIR}/scenario/pasted_model.inc")

# The command line's tests drive these programs as a user would.
add_executable(cli_fixture
  cli/fixture/ordinary.cpp cli/fixture/hostile.cpp cli/fixture/divisible.cpp cli/fixture/cyclic.cpp)
add_executable(cli_twins cli/fixture/twins.cpp)
foreach(fixture cli_fixture cli_twins)
  fencepost_own_code(${fixture} 0)
  fencepost_cells_only(${fixture})
  target_link_libraries(${fixture} PRIVATE fencepost::checker_main)
endforeach()
find_package(nlohmann_json CONFIG REQUIRED)
fencepost_checker_test(cli)
add_dependencies(cli_tests cli_fixture cli_twins)
target_link_libraries(cli_tests PRIVATE fencepost::checker_main nlohmann_json::nlohmann_json)
target_compile_definitions(cli_tests PRIVATE
  CLI_FIXTURE="$<TARGET_FILE:cli_fixture>"
  CLI_TWINS="$<TARGET_FILE:cli_twins>"
  CLI_SNAPSHOTS="${CMAKE_CURRENT_SOURCE_DIR}/cli/snapshots")

fencepost_checker_test(audit)
foreach(fixture known_answers awkward)
  add_executable(audit_${fixture} audit/fixture/${fixture}.cpp)
  fencepost_own_code(audit_${fixture} 0)
  fencepost_cells_only(audit_${fixture})
  target_link_libraries(audit_${fixture} PRIVATE fencepost::checker_main)
  add_dependencies(audit_tests audit_${fixture})
endforeach()
target_link_libraries(audit_tests PRIVATE fencepost::checker_main nlohmann_json::nlohmann_json)
target_compile_definitions(audit_tests PRIVATE
  CLI_FIXTURE=nullptr
  AUDIT_KNOWN_ANSWERS="$<TARGET_FILE:audit_known_answers>"
  AUDIT_AWKWARD="$<TARGET_FILE:audit_awkward>")

if(TARGET fencepost_instrumented_main)
  add_subdirectory(instrumented/fixture)
  fencepost_checker_test(hooked_seam)
  set_target_properties(hooked_seam_tests PROPERTIES FENCEPOST_CELLS_ONLY OFF)
  fencepost_checker_test(instrumented)
  target_sources(instrumented_tests PRIVATE
    ../src/instrumented/memory/packed_accesses.cpp ../src/instrumented/memory/shadow.cpp)
  add_dependencies(instrumented_tests
    instrumented_fixture system_fixture x86_oracle generated_instrumented generated_seam)
  target_link_libraries(instrumented_tests PRIVATE nlohmann_json::nlohmann_json)
  target_compile_definitions(instrumented_tests PRIVATE
    CLI_FIXTURE="$<TARGET_FILE:instrumented_fixture>"
    SYSTEM_FIXTURE="$<TARGET_FILE:system_fixture>"
    GENERATED_INSTRUMENTED="$<TARGET_FILE:generated_instrumented>"
    GENERATED_SEAM="$<TARGET_FILE:generated_seam>"
    INSTRUMENTED_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/instrumented/fixture")
endif()

add_subdirectory(traces)
add_subdirectory(fuzz)
