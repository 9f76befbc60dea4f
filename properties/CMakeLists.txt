find_package(GTest CONFIG REQUIRED)
find_package(rapidcheck CONFIG REQUIRED)

fencepost_sources(sources ${CMAKE_CURRENT_SOURCE_DIR})
add_executable(property_tests ${sources})
fencepost_own_code(property_tests 0)
target_link_libraries(property_tests PRIVATE fencepost::primitives rapidcheck GTest::gtest)

add_test(NAME properties COMMAND property_tests --gtest_brief=1)
set_tests_properties(properties PROPERTIES LABELS properties)
