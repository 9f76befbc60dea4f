# Lists the sites that are in the primitives' headers and that docs/proofs proves, for
# src/audit/proved_sites.cpp.
include(GNUInstallDirs)
set(ledger ${PROJECT_SOURCE_DIR}/docs/proofs/ledger.json)
set(headers ${PROJECT_SOURCE_DIR}/primitives/include)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ledger})

file(READ ${ledger} recorded)
file(GLOB_RECURSE names RELATIVE ${headers} ${headers}/*.hpp)
set(site [[order<"([a-z0-9_.]+)", std::memory_order_([a-z_]+)>]])
set(rows "")
foreach(header IN LISTS names)
  file(READ ${headers}/${header} text)
  string(REGEX MATCHALL "${site}" uses "${text}")
  foreach(use IN LISTS uses)
    string(REGEX MATCH "${site}" use "${use}")
    set(name ${CMAKE_MATCH_1})
    set(order ${CMAKE_MATCH_2})
    string(CONCAT entry [[{"name":"]] ${name} [[(/[a-z_/]+)?","suite":"[^"]*","link":"([^"]*)",]]
                        [["access":"[a-z]*","order":"]] ${order} [[","status":"(needed|relaxed)"]])
    if(recorded MATCHES "${entry}")
      string(APPEND rows "{\"${name}\", \"${order}\", \"${header}\", \"${CMAKE_MATCH_2}\"},\n")
    endif()
  endforeach()
endforeach()

file(CONFIGURE OUTPUT generated/proved_sites.inc CONTENT "${rows}")
set_source_files_properties(src/audit/proved_sites.cpp PROPERTIES
  INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR}/generated
  COMPILE_DEFINITIONS
    "FENCEPOST_SOURCE_PROOFS=\"${PROJECT_SOURCE_DIR}/docs/proofs\";FENCEPOST_INSTALLED_PROOFS=\"${CMAKE_INSTALL_DATADIR}/doc/fencepost/proofs\"")
