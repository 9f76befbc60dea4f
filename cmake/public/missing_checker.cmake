# fencepost_missing_checker(REASON [GLOBAL]): stands in for the targets of a checker that cannot be
# had. A project that uses only the primitives never notices. One that links the checker gets
# CMake's error for an unknown target, whose name is the reason.
function(fencepost_missing_checker reason)
  foreach(name checker checker_main instrumented_main instrumented)
    fencepost_missing_target(${name} "${reason}" ${ARGN})
  endforeach()
endfunction()

# fencepost_missing_target(NAME REASON [GLOBAL]): the same for fencepost::NAME alone.
function(fencepost_missing_target name reason)
  string(REPLACE " " "_" reason "${reason}")
  if(NOT TARGET fencepost::${name})
    add_library(fencepost::${name} INTERFACE IMPORTED ${ARGN})
    target_link_libraries(fencepost::${name} INTERFACE "fencepost::${reason}")
  endif()
endfunction()
