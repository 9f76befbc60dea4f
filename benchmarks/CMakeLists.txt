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

if(TARGET fencepost_checker)
  add_executable(fencepost-workloads explorer/models.cpp)
  fencepost_own_code(fencepost-workloads 2)
  target_link_libraries(fencepost-workloads PRIVATE fencepost::checker_main)
  target_include_directories(fencepost-workloads PRIVATE ${PROJECT_SOURCE_DIR}/checker/tests/rc11)
endif()
