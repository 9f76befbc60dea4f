find_package(GTest CONFIG REQUIRED)
find_package(rapidcheck CONFIG REQUIRED)

fencepost_sources(sources ${CMAKE_CURRENT_SOURCE_DIR})
add_executable(property_tests ${sources})
fencepost_own_code(property_tests 0)
target_link_libraries(property_tests PRIVATE fencepost::primitives rapidcheck GTest::gtest)

add_test(NAME properties COMMAND property_tests --gtest_brief=1)
set_tests_properties(properties PROPERTIES LABELS properties)

if(TARGET fencepost_checker)
  fencepost_sources(sources concurrent)
  add_executable(scenario_properties main.cpp ${sources})
  fencepost_own_code(scenario_properties 1)
  # For speed, over thousands of searches. The models check the primitives' other memory.
  set_target_properties(scenario_properties PROPERTIES FENCEPOST_CELLS_ONLY ON)
  target_link_libraries(scenario_properties PRIVATE fencepost::checker rapidcheck GTest::gtest)

  add_test(NAME properties.concurrent COMMAND scenario_properties --gtest_brief=1)
  # The longest test, so CTest should start it first.
  set_tests_properties(properties.concurrent PROPERTIES LABELS properties COST 100)
endif()

add_subdirectory(jdk)
