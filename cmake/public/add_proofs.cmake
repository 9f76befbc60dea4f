cmake_policy(VERSION 3.25)

# fencepost_add_proofs(TARGET DIRECTORY [ARGUMENT...])
#
# The targets TARGET_update_proofs and TARGET_check_proofs, which build TARGET and then write or
# confirm its ledger. DIRECTORY is relative to the current source directory. Both pass the ARGUMENTs,
# such as filters and --strict, to `prove`.
function(fencepost_add_proofs target directory)
  if(NOT TARGET ${target})
    message(FATAL_ERROR "fencepost_add_proofs: there is no target '${target}'")
  endif()
  set(verbs update check)
  set(options --out --check)
  foreach(verb option IN ZIP_LISTS verbs options)
    add_custom_target(${target}_${verb}_proofs
      COMMAND ${target} prove ${option} "${directory}" ${ARGN}
      WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}" USES_TERMINAL VERBATIM)
  endforeach()
endfunction()
