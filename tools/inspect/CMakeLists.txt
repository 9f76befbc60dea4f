find_package(CLI11 CONFIG REQUIRED)
find_package(fmt CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(elfutils REQUIRED IMPORTED_TARGET libdw libelf)

# Knows neither processes nor ELF, only a memory_source, so a fuzzer can link it alone.
fencepost_sources(sources ${CMAKE_CURRENT_SOURCE_DIR}/reader)
add_library(fencepost_table_reader STATIC ${sources})
fencepost_own_code(fencepost_table_reader 1)
target_include_directories(fencepost_table_reader PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(fencepost_table_reader PUBLIC fencepost::primitives PRIVATE fmt::fmt)

fencepost_sources(sources ${CMAKE_CURRENT_SOURCE_DIR})
add_executable(fencepost-inspect ${sources})
fencepost_own_code(fencepost-inspect 0)
target_link_libraries(fencepost-inspect PRIVATE
  fencepost_table_reader PkgConfig::elfutils CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json)
fencepost_give_version(main.cpp)
install(TARGETS fencepost-inspect)

if(FENCEPOST_BUILD_TESTS)
  add_subdirectory(tests)
endif()
