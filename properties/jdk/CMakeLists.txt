find_package(nlohmann_json CONFIG REQUIRED)

set(skipped 77)
add_executable(jdk_tests recordings.cpp)
fencepost_own_code(jdk_tests 0)
target_compile_definitions(jdk_tests PRIVATE FENCEPOST_SKIPPED=${skipped})
target_link_libraries(jdk_tests PRIVATE
  fencepost::primitives GTest::gtest nlohmann_json::nlohmann_json)
# Lets a test kill the recorder between any two of its writes.
target_link_options(jdk_tests PRIVATE LINKER:--wrap=fseek)

add_test(NAME properties.jdk COMMAND jdk_tests --gtest_brief=1)
set_tests_properties(properties.jdk PROPERTIES LABELS properties SKIP_RETURN_CODE ${skipped})
