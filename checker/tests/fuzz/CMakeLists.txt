# ci/fuzz builds the harnesses. This target is never built: it shows them to ci/lint, as one
# translation unit in which each file's entry point has a name of its own.
add_library(checker_fuzzers OBJECT EXCLUDE_FROM_ALL ledger.cpp litmus.cpp token.cpp)
fencepost_own_code(checker_fuzzers 0)
set_target_properties(checker_fuzzers PROPERTIES UNITY_BUILD_UNIQUE_ID LLVMFuzzerTestOneInput)
target_include_directories(checker_fuzzers PRIVATE ../../src)
fencepost_cells_only(checker_fuzzers)
target_link_libraries(checker_fuzzers PRIVATE fencepost::checker)
