# Flags for Fencepost's targets. Only those of fencepost_override_users reach a user's.

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "The build type" FORCE)
  endif()
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()

if(NOT FENCEPOST_SANITIZE MATCHES "^(thread|address|)$")
  message(FATAL_ERROR "FENCEPOST_SANITIZE is '${FENCEPOST_SANITIZE}'; use thread or address")
endif()

# fencepost_own_code(TARGET LEVEL): warnings and assertions on, optimised at -O<LEVEL> unless this is
# a Debug build. Code that is never hot takes a low level, because compiling it is most of CI's time.
function(fencepost_own_code target level)
  set_target_properties(${target} PROPERTIES CXX_EXTENSIONS OFF)
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -UNDEBUG
    $<$<BOOL:${FENCEPOST_WERROR}>:-Werror> $<$<NOT:$<CONFIG:Debug>>:-O${level}>)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang" AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 19)
    # It warns about a call inside libstdc++ 12's own std::stable_sort.
    target_compile_options(${target} PRIVATE -Wno-deprecated-declarations)
  endif()
  if(FENCEPOST_SANITIZE STREQUAL "thread")
    set(sanitizer -fsanitize=thread)
  elseif(FENCEPOST_SANITIZE STREQUAL "address")
    set(sanitizer -fsanitize=address,undefined -fno-sanitize-recover=all)
  endif()
  if(sanitizer)
    target_compile_options(${target} PRIVATE ${sanitizer} -g -fno-omit-frame-pointer)
    target_link_options(${target} PRIVATE ${sanitizer})
  elseif(NOT PROJECT_IS_TOP_LEVEL)
    # The enclosing project's flags reach these sources too. The checker replaces malloc, and is
    # linked from plain object files.
    target_compile_options(${target} PRIVATE -fno-sanitize=all
      $<$<CXX_COMPILER_ID:GNU>:-fprofile-exclude-files=.*>
      $<$<NOT:$<BOOL:${FENCEPOST_WERROR}>>:-Wno-error> -fno-lto)
    target_link_options(${target} PRIVATE -fno-sanitize=all)
  endif()
endfunction()

# fencepost_override_users(TARGET COMPILE|LINK OPTION): an option for another project's programs
# that link TARGET, which undoes a flag that such a project may set for all its targets.
function(fencepost_override_users target step option)
  if(PROJECT_IS_TOP_LEVEL)
    set(option "$<INSTALL_INTERFACE:${option}>")
  endif()
  set_property(TARGET ${target} APPEND PROPERTY INTERFACE_${step}_OPTIONS "${option}")
endfunction()

# fencepost_give_version(SOURCE): defines FENCEPOST_VERSION in that file alone.
function(fencepost_give_version source)
  set_property(SOURCE ${source} APPEND PROPERTY
               COMPILE_DEFINITIONS FENCEPOST_VERSION="${PROJECT_VERSION}")
endfunction()

# fencepost_sources(VARIABLE DIRECTORY...): the .cpp files directly inside each directory.
function(fencepost_sources variable)
  list(TRANSFORM ARGN APPEND "/*.cpp" OUTPUT_VARIABLE patterns)
  file(GLOB found CONFIGURE_DEPENDS ${patterns})
  set(${variable} ${found} PARENT_SCOPE)
endfunction()
