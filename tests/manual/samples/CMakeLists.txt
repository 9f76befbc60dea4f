# Builds what samples.awk has written in the directory SAMPLES.
cmake_minimum_required(VERSION 3.25)
project(samples LANGUAGES CXX)
find_package(fencepost REQUIRED)
find_package(GTest CONFIG REQUIRED)
find_package(rapidcheck CONFIG REQUIRED)

add_compile_options(-Wall -Wextra -Werror)
include_directories(${SAMPLES})

add_executable(production run_production.cpp)
target_link_libraries(production PRIVATE fencepost::primitives)

add_executable(checked run_checked.cpp)
target_link_libraries(checked PRIVATE fencepost::checker rapidcheck GTest::gtest_main)
