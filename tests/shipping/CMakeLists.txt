# What a user of the built product gets: the production seam, and the package.

set(scratch ${CMAKE_CURRENT_BINARY_DIR})

# script_test(NAME SCRIPT ARGUMENT...): SCRIPT.sh, with a scratch directory of its own.
function(script_test name script)
  add_test(NAME ${name} COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/${script}.sh ${ARGN})
  set(environment CXX=${CMAKE_CXX_COMPILER} CMAKE=${CMAKE_COMMAND}
      SOURCE=${PROJECT_SOURCE_DIR} BUILD=${PROJECT_BINARY_DIR}
      "PREFIX=${scratch}/shipping.install/moved prefix" SCRATCH=${scratch}/${name})
  set_tests_properties(${name} PROPERTIES LABELS checker ENVIRONMENT "${environment}")
endfunction()

# The same, for a script that uses the installation in PREFIX.
function(installation_test name)
  script_test(${name} ${ARGN})
  set_tests_properties(${name} PROPERTIES FIXTURES_REQUIRED installation)
endfunction()

script_test(shipping.same_instructions.gcc same_instructions g++)
script_test(shipping.same_instructions.clang same_instructions clang++)
script_test(shipping.oversized_atomic oversized_atomic)
script_test(shipping.without_exceptions without_exceptions ${CMAKE_CXX_COMPILER})
script_test(shipping.mixed_builds mixed_builds)
script_test(shipping.subproject subproject)
script_test(shipping.without_tests without_tests)
foreach(program fencepost fencepost-stress fencepost-collector fencepost-inspect)
  add_test(NAME shipping.version.${program} COMMAND ${program} --version)
  set_tests_properties(shipping.version.${program} PROPERTIES
    LABELS checker PASS_REGULAR_EXPRESSION "^${program} ${PROJECT_VERSION}\n$")
endforeach()
script_test(shipping.failed_output.checker failed_output $<TARGET_FILE:fencepost> list)
script_test(shipping.failed_output.inspect failed_output $<TARGET_FILE:fencepost-inspect>)
foreach(program stress collector)
  script_test(shipping.failed_output.${program} failed_output
    $<TARGET_FILE:fencepost-${program}> --seconds 100000)
endforeach()
if(FENCEPOST_INSTALL)
  script_test(shipping.install install)
  set_tests_properties(shipping.install PROPERTIES FIXTURES_SETUP installation)
  installation_test(shipping.installed_package installed_package)
  installation_test(shipping.own_test_suite own_test_suite)
  installation_test(shipping.own_ledger own_ledger)
  if(TARGET fencepost_instrumented_main)
    installation_test(shipping.unmodified_code unmodified_code)
    add_subdirectory(../wrappers wrappers)
  endif()
  add_subdirectory(../manual manual)
endif()

# The scripts compile these files. This target only shows them to clang-tidy.
add_library(shipping_samples OBJECT EXCLUDE_FROM_ALL
  operations.cpp counter.cpp own_models/models.cpp own_test_suite/models.cpp
  own_test_suite/tests.cpp own_ledger/models.cpp without_exceptions.cpp
  primitives_only/main.cpp ${PROJECT_SOURCE_DIR}/examples/ring/models.cpp)
set_source_files_properties(without_exceptions.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
fencepost_own_code(shipping_samples 0)
target_link_libraries(shipping_samples PRIVATE fencepost::checker GTest::gtest)
