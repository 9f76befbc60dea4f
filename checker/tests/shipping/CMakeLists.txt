# What a user of the built product gets: the production seam, and the package.

# shipping_test(NAME SCRIPT ARGUMENT...): SCRIPT.sh, with a scratch directory of its own.
function(shipping_test name script)
  add_test(NAME shipping.${name} COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/${script}.sh ${ARGN})
  set(environment CXX=${CMAKE_CXX_COMPILER} CMAKE=${CMAKE_COMMAND}
      SOURCE=${PROJECT_SOURCE_DIR} BUILD=${PROJECT_BINARY_DIR}
      SCRATCH=${CMAKE_CURRENT_BINARY_DIR}/${name})
  set_tests_properties(shipping.${name} PROPERTIES LABELS checker ENVIRONMENT "${environment}")
endfunction()

shipping_test(same_instructions.gcc same_instructions g++)
shipping_test(same_instructions.clang same_instructions clang++)
shipping_test(oversized_atomic oversized_atomic)
shipping_test(mixed_builds mixed_builds)
shipping_test(subproject subproject)
if(FENCEPOST_INSTALL)
  shipping_test(installed_package installed_package)
endif()

# The scripts compile these files. This target only shows them to clang-tidy.
add_library(shipping_samples OBJECT EXCLUDE_FROM_ALL
  operations.cpp counter.cpp own_models/models.cpp primitives_only/main.cpp)
fencepost_own_code(shipping_samples 0)
target_link_libraries(shipping_samples PRIVATE fencepost::checker)
