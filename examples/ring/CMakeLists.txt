cmake_minimum_required(VERSION 3.25)
project(ring LANGUAGES CXX)
find_package(fencepost 0.1 REQUIRED)

add_executable(models models.cpp)
target_link_libraries(models PRIVATE fencepost::instrumented_main)

enable_testing()
fencepost_discover_models(models)
fencepost_add_proofs(models proofs --strict)
