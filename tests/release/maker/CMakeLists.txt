# Builds the programs in the directory SOURCES against an installed release, for make.sh.
cmake_minimum_required(VERSION 3.25)
project(maker LANGUAGES CXX)
find_package(fencepost REQUIRED)

add_executable(seam ${SOURCES}/seam.cpp)
target_link_libraries(seam PRIVATE fencepost::checker_main)

add_executable(instrumented ${SOURCES}/instrumented.cpp)
target_link_libraries(instrumented PRIVATE fencepost::instrumented_main)

add_executable(table ${SOURCES}/table.cpp)
target_link_libraries(table PRIVATE fencepost::primitives -no-pie)
