find_package(nlohmann_json CONFIG REQUIRED)

function(fencepost_jdk_test target name source)
  set(skipped 77)
  add_executable(${target} ${source})
  fencepost_own_code(${target} 0)
  target_compile_definitions(${target} PRIVATE FENCEPOST_SKIPPED=${skipped})
  target_link_libraries(${target} PRIVATE fencepost::primitives GTest::gtest ${ARGN})
  # Lets a test kill the recorder between any two of its writes, or make one of them fail.
  target_link_options(${target} PRIVATE LINKER:--wrap=fseek)
  add_test(NAME ${name} COMMAND ${target} --gtest_brief=1)
  set_tests_properties(${name} PROPERTIES LABELS properties SKIP_RETURN_CODE ${skipped})
endfunction()

fencepost_jdk_test(jdk_tests properties.jdk recordings.cpp nlohmann_json::nlohmann_json)

# It replaces operator new, which a sanitizer does too.
if(NOT FENCEPOST_SANITIZE)
  fencepost_jdk_test(jdk_failure_tests properties.jdk.failures failures.cpp)
  target_compile_options(jdk_failure_tests PRIVATE -fno-exceptions -fno-rtti)
endif()
