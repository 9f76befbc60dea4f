# The checker behind ThreadSanitizer's hooks, and the flags that make the compiler call them:
# fencepost::instrumented_main, fencepost::instrumented, the compiler wrappers, and what
# fencepost::checker links where it can.

function(fencepost_without_hooks need)
  foreach(name instrumented_main instrumented)
    fencepost_missing_target(${name} "${name} needs ${need}" GLOBAL)
  endforeach()
endfunction()

if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux" OR NOT CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  fencepost_without_hooks("Linux on x86-64")
  return()
endif()
find_library(FENCEPOST_ZYDIS Zydis)
if(NOT FENCEPOST_ZYDIS)
  fencepost_without_hooks("the package libzydis-dev")
  return()
endif()

fencepost_checker_part(instrumented 2)
# The folders inside platform/ hold what only this front end needs.
fencepost_sources(sources src/instrumented/* src/platform/elf src/platform/x86_64)
target_sources(fencepost_instrumented PRIVATE ${sources})
# What is not on a hook's path is compiled apart, where the hooks cannot inline it.
get_target_property(sources fencepost_instrumented SOURCES)
set_source_files_properties(${sources} PROPERTIES UNITY_GROUP hooks)
fencepost_sources(sources src/instrumented/reductions src/platform/elf src/platform/x86_64)
set_source_files_properties(${sources} PROPERTIES UNITY_GROUP analysis)
set_target_properties(fencepost_instrumented PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
target_compile_options(fencepost_instrumented PRIVATE -msse4.2 -mpopcnt)

# Makes models of a program's own main and GoogleTest tests.
fencepost_checker_part(program_entry 1)
add_library(fencepost_program STATIC $<TARGET_OBJECTS:fencepost_program_entry>)
fencepost_checker_part(program_models 1)
set_target_properties(fencepost_program_models PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

set(prelinked ${CMAKE_CURRENT_BINARY_DIR}/fencepost_instrumented.o)
add_custom_command(OUTPUT ${prelinked}
  COMMAND ${CMAKE_CXX_COMPILER} -r -nostdlib -o ${prelinked}.whole
          -Wl,--force-group-allocation -Wl,-T,${CMAKE_CURRENT_SOURCE_DIR}/prelink.ld
          $<TARGET_OBJECTS:fencepost_instrumented> $<TARGET_OBJECTS:fencepost_program_models>
          -Wl,--whole-archive
          $<TARGET_FILE:fencepost_commands> $<TARGET_FILE:fencepost_engines>
          -Wl,--no-whole-archive
  COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} -DOBJCOPY=${CMAKE_OBJCOPY} -DINPUT=${prelinked}.whole
          -DOUTPUT=${prelinked} -P ${CMAKE_CURRENT_SOURCE_DIR}/localise.cmake
  DEPENDS fencepost_instrumented $<TARGET_OBJECTS:fencepost_instrumented> fencepost_commands
          fencepost_program_models $<TARGET_OBJECTS:fencepost_program_models>
          fencepost_engines prelink.ld localise.cmake
  COMMAND_EXPAND_LISTS VERBATIM)

fencepost_checker_part(cli_entry 0)
add_library(fencepost_hooked STATIC ${prelinked})
add_library(fencepost_hooked_main STATIC $<TARGET_OBJECTS:fencepost_cli_entry>)
foreach(name hooked hooked_main program)
  set_target_properties(fencepost_${name} PROPERTIES EXPORT_NAME ${name} LINKER_LANGUAGE CXX)
endforeach()
set(hooked_needs Boost::context fmt::fmt Zydis dw elf ${CMAKE_DL_LIBS})
target_link_libraries(fencepost_hooked
  INTERFACE fencepost_hook_flags PRIVATE fencepost::primitives ${hooked_needs})
target_link_libraries(fencepost_hooked_main PRIVATE fencepost_hooked)
target_link_libraries(fencepost_program PRIVATE fencepost_hooked stdc++ m)

add_library(fencepost_instrumented_main STATIC $<TARGET_OBJECTS:fencepost_cli_entry> ${prelinked})
# Or both would run the command that makes their object file, at once.
add_dependencies(fencepost_instrumented_main fencepost_hooked)
add_library(fencepost::instrumented_main ALIAS fencepost_instrumented_main)
set_target_properties(fencepost_instrumented_main PROPERTIES
  EXPORT_NAME instrumented_main LINKER_LANGUAGE CXX)
target_include_directories(fencepost_instrumented_main INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(fencepost_instrumented_main
  PUBLIC fencepost::primitives fencepost_hook_flags
  PRIVATE ${hooked_needs})
target_compile_definitions(fencepost_instrumented_main INTERFACE FENCEPOST_INSTRUMENTED)
fencepost_intercept_googletest(fencepost_instrumented_main)

# How code is compiled so that it calls the hooks.
add_library(fencepost_hook_flags INTERFACE)
set_target_properties(fencepost_hook_flags PROPERTIES EXPORT_NAME hook_flags)
target_include_directories(fencepost_hook_flags SYSTEM INTERFACE ${assert_header})
# -fsanitize=thread is for compiling alone: the program must not link the sanitizer's runtime.
#   -fno-builtin     keeps memcpy and its like as calls, which the checker sees
#   frame pointers   lead from the standard library to the user's line
#   -fno-plt         lets the scan for accesses that have no hook see where each call leads
#   -fno-tree-ch     keeps a loop's first test the same code as the later ones, for the reductions
#   g++ at -O1       less the passes that drop an unused read or write, and its race with it
#   large-stack-*    g++ inlines no function that has variables in memory, so that their end is seen
#   clang at -O0     since optimising it turns an unused exchange into a store, and merges sites
#   capture tracking is off, since clang takes a member of a local for private when the whole is shared
set(gcc $<OR:$<COMPILE_LANG_AND_ID:CXX,GNU>,$<COMPILE_LANG_AND_ID:C,GNU>>)
set(clang $<OR:$<COMPILE_LANG_AND_ID:CXX,Clang>,$<COMPILE_LANG_AND_ID:C,Clang>>)
set(hook_flags
  -fsanitize=thread -g -fno-builtin -fno-omit-frame-pointer -fno-optimize-sibling-calls -fno-plt
  -fno-jump-tables -fno-lto -mcx16 -U_FORTIFY_SOURCE)
set(gcc_hook_flags
  -O1 -Wno-tsan -fno-allocation-dce --param=tsan-distinguish-volatile=1
  -fno-tree-dce -fno-tree-dse -fno-ipa-pure-const -fno-ipa-modref -fno-ipa-reference-addressable
  -fno-tree-ch
  -fno-inline-functions-called-once --param=large-stack-frame=0 --param=large-stack-frame-growth=0)
set(clang_hook_flags
  -O0 -mllvm -tsan-instrument-read-before-write -mllvm -tsan-distinguish-volatile
  -mllvm -capture-tracking-max-uses-to-explore=0)
list(JOIN clang_hook_flags " " clang_group)
target_compile_options(fencepost_hook_flags INTERFACE
  ${hook_flags} "$<${gcc}:${gcc_hook_flags}>" "$<${clang}:SHELL:${clang_group}>"
  "$<$<OR:${gcc},${clang}>:SHELL:-include fencepost/instrumented/prelude.h>")
# One SHELL group, or CMake would drop its second half as a repeat. Coverage counters would race.
fencepost_override_users(fencepost_hook_flags COMPILE "SHELL:-fno-sanitize=all -fsanitize=thread")
fencepost_override_users(fencepost_hook_flags COMPILE "$<${gcc}:-fprofile-exclude-files=.*>")
fencepost_override_users(fencepost_hook_flags LINK -fno-sanitize=all)

# For a program with its own main, and for its libraries. Only the program holds the checker, and
# it exports the hooks to them, even to those that it loads itself.
# Calls are bound at once, so that the scan can see which of them are hooks.
set(own_main_link_flags ${googletest_wraps} ${googletest_program_wraps} -z,now)
set(program_link_flags
  --undefined=link_with_fencepost_cc_or_fencepost_instrumented --no-gc-sections
  --export-dynamic-symbol=link_with_fencepost_* --export-dynamic-symbol=fencepost_*
  --export-dynamic-symbol=__tsan_* --export-dynamic-symbol=__wrap__ZN*)
add_library(fencepost_own_main INTERFACE)
add_library(fencepost::instrumented ALIAS fencepost_own_main)
set_target_properties(fencepost_own_main PROPERTIES EXPORT_NAME instrumented)
# The headers alone, since fencepost::primitives would raise the standard to C++20.
target_include_directories(fencepost_own_main INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/primitives/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_definitions(fencepost_own_main INTERFACE FENCEPOST_INSTRUMENTED FENCEPOST_MARK_OBJECT)
set(is_program $<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>)
target_link_libraries(fencepost_own_main INTERFACE
  fencepost_hook_flags $<${is_program}:$<TARGET_NAME:fencepost_program>>)
foreach(flag IN LISTS own_main_link_flags)
  target_link_options(fencepost_own_main INTERFACE LINKER:${flag})
endforeach()
foreach(flag IN LISTS program_link_flags)
  target_link_options(fencepost_own_main INTERFACE $<${is_program}:LINKER:${flag}>)
endforeach()
target_link_options(fencepost_own_main INTERFACE
  $<$<NOT:${is_program}>:LINKER:--unresolved-symbols=ignore-all>)

add_subdirectory(wrappers)
