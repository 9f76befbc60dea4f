cmake_minimum_required(VERSION 3.25)
project(own_models LANGUAGES CXX)
include(../obtain.cmake)

add_executable(own_models models.cpp)
target_link_libraries(own_models PRIVATE fencepost::checker_main)

enable_testing()
fencepost_discover_models(own_models)
fencepost_add_proofs(own_models proofs)
