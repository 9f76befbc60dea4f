cmake_minimum_required(VERSION 3.25)
project(own_test_suite LANGUAGES CXX)
find_package(fencepost 0.1 REQUIRED)
find_package(GTest CONFIG REQUIRED)
enable_testing()

add_executable(tests tests.cpp)
target_link_libraries(tests PRIVATE fencepost::checker GTest::gtest_main)

add_executable(models models.cpp)
target_link_libraries(models PRIVATE fencepost::checker_main)

fencepost_discover_models(models)
fencepost_discover_models(models PREFIX relacy. FILTER flag.* ARGUMENTS --engine relacy
                          PROPERTIES LABELS second_opinion)
fencepost_discover_models(models PREFIX typo. FILTER flags.*)
fencepost_add_proofs(models "the proofs" flag.*)
