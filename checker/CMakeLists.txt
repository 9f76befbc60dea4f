find_package(Boost 1.74 CONFIG REQUIRED COMPONENTS context)
find_package(CLI11 CONFIG REQUIRED)
find_package(fmt CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)

# fencepost_checker_part(NAME LEVEL): src/NAME, compiled at -O<LEVEL>, as the target fencepost_NAME.
# The part outer_inner is in src/outer/inner.
function(fencepost_checker_part name level)
  string(REPLACE "_" "/" directory ${name})
  fencepost_sources(sources src/${directory})
  add_library(fencepost_${name} OBJECT ${sources})
  fencepost_own_code(fencepost_${name} ${level})
  target_include_directories(fencepost_${name} PRIVATE include src)
  target_compile_definitions(fencepost_${name} PRIVATE FENCEPOST_CHECKED)
  if(level EQUAL 0) # speed does not matter here, so indices are checked
    target_compile_definitions(fencepost_${name} PRIVATE _GLIBCXX_ASSERTIONS)
  endif()
  target_link_libraries(fencepost_${name} PRIVATE fencepost::primitives Boost::headers fmt::fmt)
endfunction()

fencepost_checker_part(platform 2)
fencepost_checker_part(runtime 2)
fencepost_checker_part(runtime_names 1)
set_target_properties(fencepost_runtime_names PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
fencepost_checker_part(relacy 2)
find_path(FENCEPOST_RELACY_HEADERS relacy/context.hpp REQUIRED)
target_include_directories(fencepost_relacy SYSTEM PRIVATE ${FENCEPOST_RELACY_HEADERS})
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
  # g++ 16 warns about Relacy's own code, once that is inlined into ours.
  set_source_files_properties(src/relacy/simulator.cpp PROPERTIES
    COMPILE_OPTIONS -Wno-maybe-uninitialized)
endif()
# The exact engine and the seam's front end are one translation unit, so that the graph's small
# functions are inlined into the search.
fencepost_checker_part(exact 2)
fencepost_sources(sources src/graph src/consistency src/analysis src/search src/search/cycles
  src/search/samples src/seam)
target_sources(fencepost_exact PRIVATE ${sources})
set_target_properties(fencepost_exact PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  # Vector clocks are joined with an unsigned 32-bit maximum, and sets of threads
  # are counted with popcnt; SSE2 has neither.
  target_compile_options(fencepost_exact PRIVATE -msse4.2 -mpopcnt)
endif()
fencepost_checker_part(report 0)
target_link_libraries(fencepost_report PRIVATE nlohmann_json::nlohmann_json)
fencepost_give_version(src/report/sarif.cpp)
fencepost_checker_part(scenario 1)
fencepost_checker_part(process 1)
target_link_libraries(fencepost_process PRIVATE nlohmann_json::nlohmann_json)
# The JSON library would assert its invariants for each number of a large result.
set_source_files_properties(src/process/transport.cpp PROPERTIES COMPILE_OPTIONS "-O2;-DNDEBUG")
fencepost_checker_part(litmus_syntax 0)
fencepost_checker_part(litmus 0)
target_link_libraries(fencepost_litmus PRIVATE nlohmann_json::nlohmann_json)
set_source_files_properties(src/litmus/interpreter.cpp PROPERTIES COMPILE_OPTIONS -O2)
fencepost_checker_part(audit 0)
target_link_libraries(fencepost_audit PRIVATE nlohmann_json::nlohmann_json)
include(proved_sites.cmake)
fencepost_checker_part(ledger 0)
target_link_libraries(fencepost_ledger PRIVATE nlohmann_json::nlohmann_json)
fencepost_checker_part(shard 0)
target_link_libraries(fencepost_shard PRIVATE nlohmann_json::nlohmann_json)
fencepost_checker_part(cli 0)
target_link_libraries(fencepost_cli PRIVATE CLI11::CLI11)
target_compile_definitions(fencepost_cli PRIVATE FENCEPOST_VERSION="${PROJECT_VERSION}")

# The checker as it is linked without the hooks: the engines, and the command line.
add_library(fencepost_engines STATIC
  $<TARGET_OBJECTS:fencepost_platform>
  $<TARGET_OBJECTS:fencepost_report>
  $<TARGET_OBJECTS:fencepost_runtime>
  $<TARGET_OBJECTS:fencepost_runtime_names>
  $<TARGET_OBJECTS:fencepost_scenario>
  $<TARGET_OBJECTS:fencepost_relacy>
  $<TARGET_OBJECTS:fencepost_exact>)
set_target_properties(fencepost_engines PROPERTIES EXPORT_NAME engines OUTPUT_NAME fencepost_checker)
target_link_libraries(fencepost_engines
  PRIVATE fencepost::primitives Boost::context fmt::fmt dw ${CMAKE_DL_LIBS})

add_library(fencepost_commands STATIC
  $<TARGET_OBJECTS:fencepost_audit>
  $<TARGET_OBJECTS:fencepost_cli>
  $<TARGET_OBJECTS:fencepost_ledger>
  $<TARGET_OBJECTS:fencepost_litmus>
  $<TARGET_OBJECTS:fencepost_litmus_syntax>
  $<TARGET_OBJECTS:fencepost_process>
  $<TARGET_OBJECTS:fencepost_shard>)
set_target_properties(fencepost_commands PROPERTIES
  EXPORT_NAME commands OUTPUT_NAME fencepost_checker_main)
target_link_libraries(fencepost_commands PRIVATE fencepost_engines fmt::fmt ${CMAKE_DL_LIBS})

# Our <assert.h> lets a thread go on past a false assertion in the middle of a cycle.
set(assert_header
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include/fencepost/assert>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/fencepost/assert>)

include(googletest.cmake)
include(instrumented.cmake)

add_library(fencepost_checker INTERFACE)
add_library(fencepost::checker ALIAS fencepost_checker)
set_target_properties(fencepost_checker PROPERTIES EXPORT_NAME checker)
target_compile_definitions(fencepost_checker INTERFACE FENCEPOST_CHECKED)
target_include_directories(fencepost_checker INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_include_directories(fencepost_checker SYSTEM INTERFACE ${assert_header})
target_link_libraries(fencepost_checker INTERFACE fencepost::primitives)
fencepost_intercept_googletest(fencepost_checker)

add_library(fencepost_checker_main INTERFACE)
add_library(fencepost::checker_main ALIAS fencepost_checker_main)
set_target_properties(fencepost_checker_main PROPERTIES EXPORT_NAME checker_main)

# The property is that of the target which links these. TARGET_NAME lets the export rename them.
if(TARGET fencepost_hooked)
  set(cells_only $<BOOL:$<TARGET_PROPERTY:FENCEPOST_CELLS_ONLY>>)
  set(hooked $<NOT:${cells_only}>)
  target_compile_definitions(fencepost_checker INTERFACE $<${hooked}:FENCEPOST_HOOKED>)
  target_link_libraries(fencepost_checker INTERFACE $<${hooked}:$<TARGET_NAME:fencepost_hooked>>)
  target_link_libraries(fencepost_checker_main INTERFACE
    $<${hooked}:$<TARGET_NAME:fencepost_hooked_main>>)
else()
  set(cells_only 1)
endif()
target_link_libraries(fencepost_checker INTERFACE $<${cells_only}:$<TARGET_NAME:fencepost_engines>>)
target_link_libraries(fencepost_checker_main INTERFACE
  $<${cells_only}:$<TARGET_NAME:fencepost_commands>> fencepost::checker)

# Debug information gives counterexamples the program's own names. The other flags keep the
# optimiser from removing an allocation, and with it a leak or a double free.
target_compile_options(fencepost_checker INTERFACE
  $<$<AND:${cells_only},$<NOT:$<CONFIG:Debug,RelWithDebInfo>>>:-g>
  $<$<CXX_COMPILER_ID:GNU>:-fno-builtin-malloc -fno-builtin-calloc -fno-builtin-free -fno-allocation-dce>
  $<$<CXX_COMPILER_ID:Clang>:-fno-builtin>)
# These sanitizers replace malloc, as the checker does. UBSan can stay where there are no hooks.
foreach(step COMPILE LINK)
  fencepost_override_users(fencepost_checker_main ${step}
    "$<${cells_only}:SHELL:-fno-sanitize=address -fno-sanitize=leak -fno-sanitize=thread>")
endforeach()
