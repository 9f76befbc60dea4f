# Off by default; ci/benchmark builds and runs it.
enable_language(C)
find_package(benchmark CONFIG REQUIRED)
find_package(Boost 1.74 CONFIG REQUIRED)
find_package(TBB CONFIG REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(PEERS REQUIRED IMPORTED_TARGET ck liburcu-memb liburcu-mb liburcu-bp liburcu-qsbr)
find_path(FENCEPOST_MOODYCAMEL_HEADERS concurrentqueue/concurrentqueue.h REQUIRED)

fencepost_sources(sources primitives)
add_executable(fencepost-benchmarks ${sources} primitives/concurrency_kit.c)
fencepost_own_code(fencepost-benchmarks 2)
# As users ship them: ours and the peers' assertions are off.
target_compile_options(fencepost-benchmarks PRIVATE -DNDEBUG)
target_include_directories(fencepost-benchmarks SYSTEM PRIVATE ${FENCEPOST_MOODYCAMEL_HEADERS})
target_link_libraries(fencepost-benchmarks PRIVATE
  fencepost::primitives benchmark::benchmark_main Boost::headers TBB::tbb PkgConfig::PEERS)

# Debian 12 does not package Taskflow, so it is a peer only if you have a copy.
set(FENCEPOST_TASKFLOW "" CACHE PATH "A checkout of Taskflow 4.1, whose deques are timed beside ours")
if(FENCEPOST_TASKFLOW)
  if(NOT EXISTS ${FENCEPOST_TASKFLOW}/taskflow/core/wsq.hpp)
    message(FATAL_ERROR "FENCEPOST_TASKFLOW: ${FENCEPOST_TASKFLOW} has no taskflow/core/wsq.hpp")
  endif()
  target_include_directories(fencepost-benchmarks SYSTEM PRIVATE ${FENCEPOST_TASKFLOW})
  set_source_files_properties(primitives/steal.cpp PROPERTIES
    COMPILE_DEFINITIONS FENCEPOST_HAS_TASKFLOW)
endif()

# One source serves both front ends: outside a checked build, fencepost::atomic is std::atomic.
function(fencepost_workloads name front_end)
  if(TARGET fencepost_${front_end})
    add_executable(${name} explorer/models.cpp)
    fencepost_own_code(${name} 2)
    target_link_libraries(${name} PRIVATE fencepost::${front_end})
    target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/checker/tests/rc11)
  endif()
endfunction()

fencepost_workloads(fencepost-workloads checker_main)
if(TARGET fencepost-workloads)
  set_target_properties(fencepost-workloads PROPERTIES FENCEPOST_CELLS_ONLY ON)
endif()
fencepost_workloads(fencepost-workloads-all-memory checker_main)
fencepost_workloads(fencepost-workloads-instrumented instrumented_main)

add_executable(fencepost-cpu-time explorer/cpu_time.c)
fencepost_own_code(fencepost-cpu-time 2)

if(TARGET fencepost_instrumented_main)
  file(GLOB programs CONFIGURE_DEPENDS explorer/programs/*.c)
  add_executable(fencepost-programs explorer/program.cpp ${programs})
  fencepost_own_code(fencepost-programs 1)
  # Each C file is a whole program, with the same names as the others.
  set_target_properties(fencepost-programs PROPERTIES UNITY_BUILD OFF)
  target_link_libraries(fencepost-programs PRIVATE fencepost::instrumented_main)

  add_executable(fencepost-growth growth/models.cpp)
  fencepost_own_code(fencepost-growth 1)
  target_link_libraries(fencepost-growth PRIVATE fencepost::instrumented_main)
  add_dependencies(fencepost-growth fencepost-cpu-time)
  add_dependencies(fencepost-programs fencepost-cpu-time)
endif()
