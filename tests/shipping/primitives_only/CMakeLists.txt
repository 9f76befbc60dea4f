cmake_minimum_required(VERSION 3.25)
project(primitives_only LANGUAGES CXX)
enable_testing()
include(../obtain.cmake)

add_executable(primitives_only main.cpp)
target_link_libraries(primitives_only PRIVATE fencepost::primitives)
