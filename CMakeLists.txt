cmake_minimum_required(VERSION 3.25)
project(fencepost VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Concurrent runtime primitives, and the tools that check their memory ordering")

option(FENCEPOST_BUILD_TESTS "Build the tests, and every program" ${PROJECT_IS_TOP_LEVEL})
option(FENCEPOST_BUILD_CHECKER "Build the model checker" ON)
option(FENCEPOST_BUILD_PROGRAMS "With the checker, build fencepost and fencepost-inspect"
       ${PROJECT_IS_TOP_LEVEL})
option(FENCEPOST_BUILD_BENCHMARKS "Build the benchmarks, which need the peers' packages" OFF)
option(FENCEPOST_INSTALL "Add the install rules" ${PROJECT_IS_TOP_LEVEL})
option(FENCEPOST_WERROR "Treat warnings in Fencepost's own code as errors" OFF)
set(FENCEPOST_SANITIZE "" CACHE STRING "Build the stress programs with a sanitizer: thread or address")

include(GNUInstallDirs)
include(cmake/options.cmake)
include(cmake/checker_packages.cmake)

# Users get these functions too, whether Fencepost is a subproject or installed.
file(GLOB public_modules CONFIGURE_DEPENDS cmake/public/*.cmake)
foreach(module IN LISTS public_modules)
  include(${module})
endforeach()

# Keeps an enclosing project's warnings out of our headers, as an installed package does. Users
# cannot be left to ask for it: in CMake 3.25.1, FetchContent_Declare's SYSTEM breaks the git clone.
if(NOT PROJECT_IS_TOP_LEVEL)
  set_directory_properties(PROPERTIES SYSTEM ON)
endif()

add_subdirectory(primitives)
# The checker replaces malloc and switches stacks, which a sanitizer's runtime does not allow.
if(FENCEPOST_BUILD_CHECKER AND NOT FENCEPOST_SANITIZE)
  fencepost_missing_packages(missing)
  if(missing AND PROJECT_IS_TOP_LEVEL)
    message(FATAL_ERROR "The checker needs the packages ${missing}. For the primitives alone, "
                        "pass -DFENCEPOST_BUILD_CHECKER=OFF -DFENCEPOST_BUILD_TESTS=OFF.")
  elseif(missing)
    fencepost_missing_checker("the checker needs the packages ${missing}" GLOBAL)
  elseif(PROJECT_IS_TOP_LEVEL OR FENCEPOST_INSTALL)
    add_subdirectory(checker)
  else()
    # Compiled only if the enclosing project links it.
    add_subdirectory(checker EXCLUDE_FROM_ALL)
  endif()
endif()

if(FENCEPOST_BUILD_TESTS)
  enable_testing()
  add_subdirectory(stress)
  add_subdirectory(examples/collector)
  if(TARGET fencepost_checker)
    add_subdirectory(checker/tests)
    add_subdirectory(models)
    add_subdirectory(tests)
  endif()
  if(NOT FENCEPOST_SANITIZE)
    add_subdirectory(properties)
    # The inspector has one thread, and a core of a sanitized target would hold its shadow memory.
    add_subdirectory(tools/inspect)
  endif()
elseif(FENCEPOST_BUILD_PROGRAMS AND TARGET fencepost_checker)
  add_subdirectory(models)
  # Someone who came for the checker can do without the inspector's packages.
  find_package(PkgConfig QUIET)
  if(PkgConfig_FOUND)
    pkg_check_modules(elfutils QUIET libdw libelf)
  endif()
  if(elfutils_FOUND)
    add_subdirectory(tools/inspect)
  else()
    message(WARNING "fencepost-inspect is left out: it needs the packages libelf-dev and pkgconf")
  endif()
endif()

if(FENCEPOST_BUILD_BENCHMARKS)
  add_subdirectory(benchmarks)
endif()

if(FENCEPOST_INSTALL)
  include(cmake/install.cmake)
endif()
