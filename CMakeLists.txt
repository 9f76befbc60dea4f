cmake_minimum_required(VERSION 3.25)
project(fencepost VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Concurrent runtime primitives, and the tools that check their memory ordering")

option(FENCEPOST_BUILD_TESTS "Build the models, tests and programs" ${PROJECT_IS_TOP_LEVEL})
option(FENCEPOST_BUILD_CHECKER "Build the model checker" ON)
option(FENCEPOST_WERROR "Treat warnings in Fencepost's own code as errors" OFF)
set(FENCEPOST_SANITIZE "" CACHE STRING "Build the stress programs with a sanitizer: thread or address")

include(GNUInstallDirs)
include(ci/cmake/options.cmake)

add_subdirectory(primitives)
# The checker replaces malloc and switches stacks, which a sanitizer's runtime does not allow.
if(FENCEPOST_BUILD_CHECKER AND NOT FENCEPOST_SANITIZE)
  add_subdirectory(checker)
endif()

if(FENCEPOST_BUILD_TESTS)
  enable_testing()
  add_subdirectory(stress)
  if(TARGET fencepost::checker)
    add_subdirectory(checker/tests)
    add_subdirectory(models)
  endif()
  if(NOT FENCEPOST_SANITIZE)
    add_subdirectory(properties)
  endif()
endif()
