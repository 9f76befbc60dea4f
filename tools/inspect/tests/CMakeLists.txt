find_package(GTest CONFIG REQUIRED)

# One runtime, linked in each of the ways in which a table's symbol must be found.
foreach(part main runtime)
  add_library(inspect_${part} OBJECT targets/${part}.cpp)
  fencepost_own_code(inspect_${part} 0)
  set_target_properties(inspect_${part} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_link_libraries(inspect_${part} PUBLIC fencepost::primitives)
endforeach()
add_library(inspect_library SHARED)
target_link_libraries(inspect_library PRIVATE inspect_runtime)

add_executable(inspect_tests program_test.cpp reader_test.cpp)
fencepost_own_code(inspect_tests 0)
target_link_libraries(inspect_tests PRIVATE
  fencepost_table_reader GTest::gtest_main nlohmann_json::nlohmann_json)
target_compile_definitions(inspect_tests PRIVATE
  INSPECT_PROGRAMS="$<TARGET_FILE_DIR:fencepost-inspect>")
add_dependencies(inspect_tests fencepost-inspect)

function(fencepost_inspect_target form)
  add_executable(inspect_target_${form})
  target_link_libraries(inspect_target_${form} PRIVATE inspect_main ${ARGN})
  set_target_properties(inspect_target_${form} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY $<TARGET_FILE_DIR:fencepost-inspect>)
  add_dependencies(inspect_tests inspect_target_${form})
endfunction()
fencepost_inspect_target(pie inspect_runtime -pie)
fencepost_inspect_target(fixed inspect_runtime -no-pie)
fencepost_inspect_target(stripped inspect_runtime -s -Wl,--export-dynamic-symbol=fencepost_inspection)
fencepost_inspect_target(shared inspect_library)

add_test(NAME tools.inspect COMMAND inspect_tests --gtest_brief=1)
set_tests_properties(tools.inspect PROPERTIES LABELS tools)

# It replaces operator new, which a sanitizer does too.
if(NOT FENCEPOST_SANITIZE)
  add_executable(inspect_memory_tests scarce_memory_test.cpp)
  fencepost_own_code(inspect_memory_tests 0)
  target_compile_options(inspect_memory_tests PRIVATE -fno-exceptions -fno-rtti)
  target_link_libraries(inspect_memory_tests PRIVATE fencepost::primitives GTest::gtest_main)
  add_test(NAME tools.inspect.memory COMMAND inspect_memory_tests --gtest_brief=1)
  set_tests_properties(tools.inspect.memory PROPERTIES LABELS tools)
endif()

# ci/fuzz builds the harnesses. This target is never built: it shows them to ci/lint, as one
# translation unit in which each file's entry point has a name of its own.
add_library(inspect_fuzzers OBJECT EXCLUDE_FROM_ALL fuzz/core.cpp fuzz/seeds.cpp fuzz/table.cpp)
fencepost_own_code(inspect_fuzzers 0)
set_target_properties(inspect_fuzzers PROPERTIES UNITY_BUILD_UNIQUE_ID LLVMFuzzerTestOneInput)
target_link_libraries(inspect_fuzzers PRIVATE fencepost_table_reader)
