# fencepost_missing_checker(REASON [GLOBAL]): stands in for the targets of a checker that cannot be
# had. A project that uses only the primitives never notices. One that links the checker gets
# CMake's error for an unknown target, whose name is the reason.
function(fencepost_missing_checker reason)
  string(REPLACE " " "_" reason "${reason}")
  foreach(name checker checker_main instrumented_main)
    if(NOT TARGET fencepost::${name})
      add_library(fencepost::${name} INTERFACE IMPORTED ${ARGN})
      target_link_libraries(fencepost::${name} INTERFACE "fencepost::${reason}")
    endif()
  endforeach()
endfunction()
