# What a release stored still opens. See README.md.
find_package(nlohmann_json CONFIG REQUIRED)

set(folder ${CMAKE_CURRENT_SOURCE_DIR}/0.1.0)

# release_test(NAME SCRIPT ARGUMENT...)
function(release_test name script)
  add_test(NAME release.${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${script}.sh ${folder} ${ARGN})
  set_tests_properties(release.${name} PROPERTIES LABELS checker)
endfunction()

foreach(program release_seam release_cells)
  add_executable(${program} ${folder}/sources/seam.cpp)
  fencepost_own_code(${program} 0)
  target_link_libraries(${program} PRIVATE fencepost::checker_main)
endforeach()
set_target_properties(release_cells PROPERTIES FENCEPOST_CELLS_ONLY ON)

foreach(name rc11 relacy overrides)
  release_test(tokens.${name} tokens $<TARGET_FILE:release_seam> ${name})
  release_test(tokens.${name}.cells_only tokens $<TARGET_FILE:release_cells> ${name})
endforeach()
release_test(ledger ledger $<TARGET_FILE:release_seam>)
release_test(shards shards $<TARGET_FILE:release_seam>)
release_test(recording recording)

if(TARGET fencepost_instrumented_main)
  add_executable(release_instrumented ${folder}/sources/instrumented.cpp)
  fencepost_own_code(release_instrumented 1)
  target_link_libraries(release_instrumented PRIVATE fencepost::instrumented_main)
  release_test(tokens.instrumented tokens $<TARGET_FILE:release_instrumented> instrumented)
  # The steps of instrumented code are those that the compiler and its library emit.
  if(NOT "${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}" MATCHES "^GNU 12\\.")
    set_tests_properties(release.tokens.instrumented PROPERTIES DISABLED ON)
  endif()
endif()

add_executable(release_formats formats_test.cpp ${PROJECT_SOURCE_DIR}/checker/src/ledger/record.cpp)
fencepost_own_code(release_formats 0)
target_include_directories(release_formats PRIVATE ${PROJECT_SOURCE_DIR}/checker/src)
target_compile_definitions(release_formats PRIVATE RELEASE_FOLDER="${folder}")
target_link_libraries(release_formats PRIVATE
  fencepost_table_reader GTest::gtest_main nlohmann_json::nlohmann_json)
add_test(NAME release.formats COMMAND release_formats --gtest_brief=1)
set_tests_properties(release.formats PROPERTIES LABELS checker)
