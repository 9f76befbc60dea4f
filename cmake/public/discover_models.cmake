cmake_policy(VERSION 3.25)

# fencepost_discover_models(TARGET [PREFIX text] [FILTER glob...] [ARGUMENTS argument...]
#                           [PROPERTIES name value...])
#
# One CTest test for each model of TARGET, a program with Fencepost's command line. A test is called
# PREFIX and then its model's name, and runs `check` with the ARGUMENTS. CTest asks the program for
# its models each time that it starts, so the list is never stale.
function(fencepost_discover_models target)
  cmake_parse_arguments(PARSE_ARGV 1 given "" PREFIX "FILTER;ARGUMENTS;PROPERTIES")
  if(NOT TARGET ${target})
    message(FATAL_ERROR "fencepost_discover_models: there is no target '${target}'")
  elseif(DEFINED given_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "fencepost_discover_models: '${given_UNPARSED_ARGUMENTS}' does not follow "
                        "PREFIX, FILTER, ARGUMENTS or PROPERTIES")
  endif()

  string(CONFIGURE [=[
include([==[@CMAKE_CURRENT_FUNCTION_LIST_DIR@/ctest/add_model_tests.cmake]==])
fencepost_add_model_tests(@target@ [==[$<TARGET_FILE:@target@>]==] [==[@given_PREFIX@]==]
  [==[@given_FILTER@]==] [==[@given_ARGUMENTS@]==] [==[@given_PROPERTIES@]==])
]=] script @ONLY)
  string(MD5 call "${script}")
  set(stem "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/fencepost-${call}")

  get_property(multi_config GLOBAL PROPERTY GENERATOR_IS_MULTI_CONFIG)
  if(multi_config)
    # CTest takes a configuration's name in any case.
    file(GENERATE OUTPUT "${stem}-$<LOWER_CASE:$<CONFIG>>.cmake" CONTENT "${script}")
    file(CONFIGURE OUTPUT "${stem}.cmake" @ONLY CONTENT [[
string(TOLOWER "${CTEST_CONFIGURATION_TYPE}" fencepost_configuration)
include("@stem@-${fencepost_configuration}.cmake" OPTIONAL RESULT_VARIABLE fencepost_included)
if(NOT fencepost_included)
  message(FATAL_ERROR "To find the models of @target@, give ctest a configuration with -C")
endif()
]])
  else()
    file(GENERATE OUTPUT "${stem}.cmake" CONTENT "${script}")
  endif()
  set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES "${stem}.cmake")
endfunction()
