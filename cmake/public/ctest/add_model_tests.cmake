# CTest's half of fencepost_discover_models.
cmake_policy(VERSION 3.25)

function(fencepost_add_model_tests target program prefix filters arguments properties)
  execute_process(COMMAND "${program}" list ${filters}
                  OUTPUT_VARIABLE names RESULT_VARIABLE status ERROR_QUIET TIMEOUT 60)
  if(NOT status EQUAL 0)
    # The program is not built, or has no such models. This test fails and says which.
    add_test("${prefix}${target}_NOT_LISTED" "${program}" list ${filters})
    if(properties)
      set_tests_properties("${prefix}${target}_NOT_LISTED" PROPERTIES ${properties})
    endif()
    return()
  endif()
  # Not a CMake list, since a name may hold semicolons and brackets.
  while(names MATCHES "^([^\n]*)\n(.*)")
    set(name "${CMAKE_MATCH_1}")
    set(names "${CMAKE_MATCH_2}")
    string(REGEX REPLACE "[][*?\\]" "\\\\\\0" only_this "${name}")
    add_test("${prefix}${name}" "${program}" check ${arguments} -- "${only_this}")
    if(properties)
      set_tests_properties("${prefix}${name}" PROPERTIES ${properties})
    endif()
  endwhile()
endfunction()
